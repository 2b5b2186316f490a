import type { NamedToken } from '../../core/driver.js';

const coin = (name: string, address: string, decimals = 6): NamedToken => ({ name, address, decimals });

/** By chain id. A test holds every entry against viem's or Uniswap's list. */
export const STABLECOINS: Readonly<Record<number, readonly NamedToken[]>> = {
  1: [
    coin('USDC', '0xA0b86991c6218b36c1d19D4a2e9Eb0cE3606eB48'),
    coin('USDT', '0xdAC17F958D2ee523a2206206994597C13D831ec7'),
    coin('DAI', '0x6B175474E89094C44Da98b954EedeAC495271d0F', 18),
    coin('EURC', '0x1aBaEA1f7C830bD89Acc67eC4af516284b1bC33c'),
  ],
  10: [coin('USDC', '0x0b2C639c533813f4Aa9D7837CAf62653d097Ff85')],
  // Binance's pegged tokens, which have other decimals than their originals.
  56: [
    coin('USDC', '0x8AC76a51cc950d9822D68b83fE1Ad97B32Cd580d', 18),
    coin('USDT', '0x55d398326f99059fF775485246999027B3197955', 18),
    coin('DAI', '0x1AF3F329e8BE154074D8769D1FFa4eE058B1DBc3', 18),
  ],
  137: [coin('USDC', '0x3c499c542cEF5E3811e1192ce70d8cC03d5c3359')],
  998: [coin('USDC', '0x2B3370eE501B4a559b57D449569354196457D8Ab')],
  999: [coin('USDC', '0xb88339CB7199b77E23DB6E890353E22632Ba630f')],
  8453: [
    coin('USDC', '0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913'),
    coin('DAI', '0x50c5725949A6F0c72E6C4a641F24049A917DB0Cb', 18),
    coin('EURC', '0x60a3E35Cc302bFA44Cb288Bc5a4F316Fdb1adb42'),
  ],
  42161: [
    coin('USDC', '0xaf88d065e77c8cC2239327C5EDb3A432268e5831'),
    coin('USDT0', '0xFd086bC7CD5C481DCC9C85ebE478A1C0b69FCbb9'),
    coin('DAI', '0xDA10009cBd5D07dd0CeCc66161FC93D7c9000da1', 18),
  ],
  84532: [coin('USDC', '0x036CbD53842c5426634e7929541eC2318f3dCF7e')],
  421614: [coin('USDC', '0x75faf114eafb1BDbe2F0316DF893fd58CE46AA4d')],
  11155111: [coin('USDC', '0x1c7D4B196Cb0C7B01d743Fbc6116a902379C7238')],
};
