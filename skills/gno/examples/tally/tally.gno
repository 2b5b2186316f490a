// Package tally is a counter. Like most pure packages, it does not ask who is calling.
package tally

type Tally struct{ N int }

func (t *Tally) Add(n int) { t.N += n }
