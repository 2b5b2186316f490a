// Package tipjar takes tips in ugnot, and pays them out to whoever deployed it.
package tipjar

import (
	"chain"
	"chain/banker"
	"chain/runtime/unsafe"
	"strconv"
)

var owner, jar address

func init(cur realm) {
	owner, jar = cur.Previous().Address(), cur.Address()
}

// Tip keeps the coins that were sent with the call, and returns their amount.
func Tip(cur realm) int64 {
	// Only in a direct call did the transaction's coins come to this realm.
	if !cur.IsCurrent() || !cur.Previous().IsUserCall() {
		panic("call Tip directly")
	}
	sent := unsafe.OriginSend()
	if len(sent) != 1 || sent[0].Denom != "ugnot" {
		panic("send ugnot and nothing else")
	}
	return sent[0].Amount
}

// Withdraw sends an amount of ugnot to the owner.
func Withdraw(cur realm, amount int64) {
	if !cur.IsCurrent() || cur.Previous().Address() != owner {
		panic("only the owner can withdraw")
	}
	if amount <= 0 {
		panic("the amount must be positive")
	}
	coins := chain.NewCoins(chain.NewCoin("ugnot", amount))
	banker.NewBanker(banker.BankerTypeRealmSend, cur).SendCoins(cur.Address(), owner, coins)
}

// Render shows the balance.
func Render(_ string) string {
	return strconv.FormatInt(banker.NewReadonlyBanker().GetCoin(jar, "ugnot"), 10) + "ugnot in the jar\n"
}
