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
