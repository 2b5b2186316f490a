// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {Ledger, PlainToken, callToken} from "Token.sol";

/// Like USDT on Ethereum: it returns nothing, and an allowance must pass through zero.
contract UsdtLikeToken is Ledger {
    function transfer(address to, uint256 value) external {
        _move(msg.sender, to, value);
    }

    function transferFrom(address from, address to, uint256 value) external {
        _spend(from, to, value);
    }

    function approve(address spender, uint256 value) external {
        require(value == 0 || allowance[msg.sender][spender] == 0);
        _approve(spender, value);
    }
}

/// While `failing`, it does nothing and returns false without reverting.
contract FalseToken is PlainToken {
    bool public failing;

    function setFailing(bool failing_) external {
        failing = failing_;
    }

    function transfer(address to, uint256 value) public override returns (bool) {
        return !failing && super.transfer(to, value);
    }

    function transferFrom(address from, address to, uint256 value) public override returns (bool) {
        return !failing && super.transferFrom(from, to, value);
    }

    function approve(address spender, uint256 value) public override returns (bool) {
        return !failing && super.approve(spender, value);
    }
}

/// Keeps `taxBps` of every transfer for itself.
contract TaxedToken is PlainToken {
    uint256 public taxBps;

    function setTax(uint256 taxBps_) external {
        taxBps = taxBps_;
    }

    function _move(address from, address to, uint256 value) internal override {
        uint256 tax = (value * taxBps) / 10_000;
        if (tax > 0) super._move(from, address(this), tax);
        super._move(from, to, value - tax);
    }
}

/// Lets a call with no value move the caller's tokens, under an allowance.
contract Puller {
    function pull(address token, address to, uint256 value) external {
        callToken(token, abi.encodeCall(PlainToken.transferFrom, (msg.sender, to, value)));
    }

    function pullForEach(address token, address[] calldata payees, uint256 value) external {
        for (uint256 i; i < payees.length; i++) {
            callToken(token, abi.encodeCall(PlainToken.transferFrom, (msg.sender, payees[i], value)));
        }
    }

    uint256 public price;

    function setPrice(uint256 price_) external {
        price = price_;
    }

    /// Takes whatever the price is when it runs.
    function charge(address token, address to) external {
        callToken(token, abi.encodeCall(PlainToken.transferFrom, (msg.sender, to, price)));
    }

    /// Takes whatever the allowance is when it runs.
    function pullAll(address token, address to) external {
        uint256 value = Ledger(token).allowance(msg.sender, address(this));
        callToken(token, abi.encodeCall(PlainToken.transferFrom, (msg.sender, to, value)));
    }
}
