// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {Ledger, PlainToken, callToken} from "Token.sol";

/// Stands in for Paraswap's v6.2 router, with its interface and its order: the minimum is checked first, then
/// the fee and the surplus are taken, and one unit stays behind. It trades at a set rate, minting what it pays.
contract Router {
    struct SwapData {
        address srcToken;
        address destToken;
        uint256 fromAmount;
        uint256 toAmount;
        uint256 quotedAmount;
        bytes32 metadata;
        address beneficiary;
    }

    struct Rate {
        uint256 output;
        uint256 input;
    }

    error InsufficientReturnAmount();
    error InvalidToAmount();
    error IncorrectEthAmount();

    address constant NATIVE = 0xEeeeeEeeeEeEeeEeEeEeeEEEeeeeEeeeeeeeEEeE;

    mapping(address => mapping(address => Rate)) rates;

    function setRate(address srcToken, address destToken, uint256 output, uint256 input) external {
        rates[srcToken][destToken] = Rate(output, input);
    }

    /// Zero where there is no route.
    function quote(address srcToken, address destToken, uint256 amount) public view returns (uint256) {
        Rate memory rate = rates[srcToken][destToken];
        return rate.input == 0 ? 0 : (amount * rate.output) / rate.input;
    }

    function swapExactAmountIn(
        address executor,
        SwapData calldata swap,
        uint256 partnerAndFee,
        bytes calldata,
        bytes calldata
    ) external payable returns (uint256 received, uint256 surplus, uint256 fee) {
        if (swap.toAmount == 0) revert InvalidToAmount();
        received = quote(swap.srcToken, swap.destToken, _take(swap, executor));
        if (received < swap.toAmount) revert InsufficientReturnAmount();

        if (received > swap.quotedAmount) surplus = received - swap.quotedAmount;
        bool isCapped = (partnerAndFee >> 92) & 1 == 1;
        if (isCapped && surplus > swap.quotedAmount / 100) surplus = swap.quotedAmount / 100;
        fee = ((received - surplus) * (partnerAndFee & 0x3fff)) / 10_000;
        _pay(swap, received - surplus - fee - 1);
    }

    /// What arrived, which is less than `fromAmount` for a taxed token.
    function _take(SwapData calldata swap, address executor) internal virtual returns (uint256) {
        if (msg.value != (swap.srcToken == NATIVE ? swap.fromAmount : 0)) revert IncorrectEthAmount();
        if (swap.srcToken == NATIVE) return msg.value;
        uint256 held = Ledger(swap.srcToken).balanceOf(executor);
        callToken(swap.srcToken, abi.encodeCall(PlainToken.transferFrom, (msg.sender, executor, swap.fromAmount)));
        return Ledger(swap.srcToken).balanceOf(executor) - held;
    }

    function _pay(SwapData calldata swap, uint256 value) private {
        address to = swap.beneficiary == address(0) ? msg.sender : swap.beneficiary;
        if (swap.destToken == NATIVE) {
            (bool ok, ) = to.call{value: value}("");
            require(ok, "coin not paid");
        } else {
            Ledger(swap.destToken).mint(address(this), value);
            callToken(swap.destToken, abi.encodeCall(PlainToken.transfer, (to, value)));
        }
    }
}
