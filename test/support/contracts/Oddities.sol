// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {Router} from "Router.sol";
import {PlainToken} from "Token.sol";

/// Moves balances and logs nothing.
contract SilentToken is PlainToken {
    function _move(address from, address to, uint256 value) internal override {
        balanceOf[from] -= value;
        balanceOf[to] += value;
    }
}

/// Burns a hundredth of each transfer from the sender, on top of the amount.
contract SurchargingToken is PlainToken {
    function _move(address from, address to, uint256 value) internal override {
        super._move(from, address(0), value / 100);
        super._move(from, to, value);
    }
}

/// Sets an allowance under another selector than `approve`, as a token with `multicall` can.
contract ResettingToken is PlainToken {
    function setAllowance(address spender, uint256 value) external {
        _approve(spender, value);
    }
}

/// As much of ERC-721 as it takes to give a piece, or all of them, away.
contract Collectible {
    event Transfer(address indexed from, address indexed to, uint256 indexed id);
    event ApprovalForAll(address indexed owner, address indexed operator, bool approved);

    function give(address to, uint256 id) external {
        emit Transfer(msg.sender, to, id);
    }

    function setApprovalForAll(address operator, bool approved) external {
        emit ApprovalForAll(msg.sender, operator, approved);
    }
}

/// Gives half of what it is paid back.
contract Till {
    function buy() external payable {
        require(msg.value > 0, "nothing was paid");
        payable(msg.sender).transfer(msg.value / 2);
    }
}

/// As the owners of the real router can, anyone may pause this one.
contract PausableRouter is Router {
    error ContractPaused();

    bool public paused;

    function setPaused(bool paused_) external {
        paused = paused_;
    }

    function _take(SwapData calldata swap, address executor) internal override returns (uint256) {
        if (paused) revert ContractPaused();
        return super._take(swap, executor);
    }
}

contract GasBurner {
    function burn(uint256 gas) external view {
        uint256 end = gasleft() - gas;
        while (gasleft() > end) {}
    }
}

/// Keeps shares whose worth grows with every block. Like Aave's tokens, it rounds a transfer up.
contract AccruingToken {
    event Transfer(address indexed from, address indexed to, uint256 value);

    uint8 public constant decimals = 18;
    mapping(address => uint256) shares;

    function rate() internal view returns (uint256) {
        return 1.37e27 + 1.000000123456789e19 * block.number;
    }

    function mint(address to, uint256 count) external {
        shares[to] += count;
    }

    function balanceOf(address owner) external view returns (uint256) {
        return (shares[owner] * rate()) / 1e27;
    }

    function transfer(address to, uint256 value) external returns (bool) {
        uint256 count = (value * 1e27 + rate() - 1) / rate();
        shares[msg.sender] -= count;
        shares[to] += count;
        emit Transfer(msg.sender, to, value);
        return true;
    }
}

/// Sells its own tokens for another's, at a price that rises with every block and that anyone may mark up.
contract Vault is PlainToken {
    uint256 markUpBps;

    function markUp(uint256 bps) external {
        markUpBps = bps;
    }

    function price() internal view returns (uint256) {
        return 1e9 + 100 * block.number + 1e5 * markUpBps;
    }

    function deposit(PlainToken asset, uint256 assets) public {
        asset.transferFrom(msg.sender, address(this), assets);
        uint256 bought = (assets * 1e9) / price();
        balanceOf[msg.sender] += bought;
        emit Transfer(address(0), msg.sender, bought);
    }

    function buy(PlainToken asset, uint256 count) external {
        deposit(asset, (count * price()) / 1e9 + 1);
    }
}

contract MovedToken is PlainToken {
    function move(address from, address to, uint256 value) external {
        _move(from, to, value);
    }
}

/// The old address of a token that has moved: both show the same balances, and both log a transfer.
contract MirrorToken {
    event Transfer(address indexed from, address indexed to, uint256 value);

    uint8 public constant decimals = 6;
    MovedToken successor;

    function follow(MovedToken token) external {
        successor = token;
    }

    function balanceOf(address owner) external view returns (uint256) {
        return successor.balanceOf(owner);
    }

    function transfer(address to, uint256 value) external returns (bool) {
        successor.move(msg.sender, to, value);
        emit Transfer(msg.sender, to, value);
        return true;
    }
}

/// Like Tether Gold, it answers false to a transfer that it has made.
contract ModestToken is PlainToken {
    function transfer(address to, uint256 value) public override returns (bool) {
        return !super.transfer(to, value);
    }
}

contract Wallet {
    event Received(address from, uint256 value);

    receive() external payable {
        emit Received(msg.sender, msg.value);
    }
}

/// A lending market's receipt. Its logs give amounts that were rounded, or netted against interest.
contract LendingToken {
    event Transfer(address indexed from, address indexed to, uint256 value);

    uint8 public constant decimals = 6;
    mapping(address => uint256) shares;

    function rate() internal view returns (uint256) {
        return 1.17e15 + 19025875 * block.number;
    }

    function mint(address to, uint256 count) external {
        shares[to] += count;
    }

    function balanceOf(address owner) public view returns (uint256) {
        return (shares[owner] * rate()) / 1e15;
    }

    function take(uint256 value) internal returns (uint256 count) {
        count = shares[msg.sender] - ((balanceOf(msg.sender) - value) * 1e15) / rate();
        shares[msg.sender] -= count;
    }

    function transfer(address to, uint256 value) external returns (bool) {
        uint256 count = take(value);
        shares[to] += count;
        emit Transfer(msg.sender, to, (count * rate()) / 1e15);
        return true;
    }

    function withdraw(PlainToken asset, uint256 value) external {
        if (value == type(uint256).max) value = balanceOf(msg.sender);
        uint256 interest = balanceOf(msg.sender) - (shares[msg.sender] * 117) / 100;
        take(value);
        emit Transfer(msg.sender, address(0), value - interest);
        asset.transfer(msg.sender, value);
    }
}
