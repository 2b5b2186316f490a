// Package leaky is WRONG ON PURPOSE. It shows what the VM stops, and what it does not.
package leaky

import "gno.land/p/example/tally"

type Ticket struct{ Seat int }

var (
	votes = &tally.Tally{}
	last  realm
)

// Votes looks like a getter, yet lets anyone call Add on this realm's state.
func Votes() *tally.Tally { return votes }

// Count is the getter that Votes should have been.
func Count() int { return votes.N }

// Remember always fails: a realm value cannot be stored.
func Remember(cur realm) { last = cur }

// Refuse panics, and no caller can recover from it.
func Refuse(cur realm) { panic("refused") }
