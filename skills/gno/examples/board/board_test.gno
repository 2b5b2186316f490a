package board

import (
	"chain"
	"testing"
)

func TestOnlyTheAuthorRemoves(cur realm, t *testing.T) {
	alice, bob := chain.PackageAddress("alice"), chain.PackageAddress("bob")
	testing.SetRealm(testing.NewUserRealm(alice))
	id := Post(cross(cur), "hello")

	testing.SetRealm(testing.NewUserRealm(bob))
	if revive(func() { Remove(cross(cur), id) }) != "only the author can remove a post" {
		t.Fatal("another user was not refused")
	}

	testing.SetRealm(testing.NewUserRealm(alice))
	Remove(cross(cur), id)
	if len(posts) != 0 {
		t.Fatal("the post is still there")
	}
}
