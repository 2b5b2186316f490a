// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

/// What the test tokens share. Anyone may mint.
abstract contract Ledger {
    event Transfer(address indexed from, address indexed to, uint256 value);
    event Approval(address indexed owner, address indexed spender, uint256 value);

    string public symbol;
    uint8 public decimals;
    uint256 public totalSupply;
    mapping(address => uint256) public balanceOf;
    mapping(address => mapping(address => uint256)) public allowance;

    function setUp(string calldata symbol_, uint8 decimals_) external {
        symbol = symbol_;
        decimals = decimals_;
    }

    function mint(address to, uint256 value) external {
        totalSupply += value;
        balanceOf[to] += value;
        emit Transfer(address(0), to, value);
    }

    function _move(address from, address to, uint256 value) internal virtual {
        require(balanceOf[from] >= value, "balance too low");
        balanceOf[from] -= value;
        balanceOf[to] += value;
        emit Transfer(from, to, value);
    }

    function _spend(address from, address to, uint256 value) internal {
        require(allowance[from][msg.sender] >= value, "allowance too low");
        allowance[from][msg.sender] -= value;
        _move(from, to, value);
    }

    function _approve(address spender, uint256 value) internal {
        allowance[msg.sender][spender] = value;
        emit Approval(msg.sender, spender, value);
    }
}

contract PlainToken is Ledger {
    function transfer(address to, uint256 value) public virtual returns (bool) {
        _move(msg.sender, to, value);
        return true;
    }

    function transferFrom(address from, address to, uint256 value) public virtual returns (bool) {
        _spend(from, to, value);
        return true;
    }

    function approve(address spender, uint256 value) public virtual returns (bool) {
        _approve(spender, value);
        return true;
    }

    /// Grants an allowance under another selector than `approve`.
    function increaseAllowance(address spender, uint256 more) external returns (bool) {
        _approve(spender, allowance[msg.sender][spender] + more);
        return true;
    }
}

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

/// Accepts a token that returns nothing, and refuses one that returns false.
function callToken(address token, bytes memory data) {
    (bool ok, bytes memory returned) = token.call(data);
    require(ok && (returned.length == 0 || abi.decode(returned, (bool))), "token call failed");
}

/// Lets a call with no value move the caller's tokens, under an allowance.
contract Puller {
    function pull(address token, address to, uint256 value) external {
        callToken(token, abi.encodeCall(PlainToken.transferFrom, (msg.sender, to, value)));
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
