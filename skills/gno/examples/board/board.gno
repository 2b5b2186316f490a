// Package board is a notice board. Anyone can post, and only the author can remove a post.
package board

import (
	"chain"
	"chain/markdown"
	"strconv"
	"strings"
)

const (
	maxBytes = 280
	// A slice is stored whole, so it must stay small. An unbounded board needs a tree.
	maxPosts = 100
	pageSize = 10
)

type post struct {
	id     int
	author address
	text   string
}

var (
	posts  []post
	lastID int
)

// Post adds a post and returns its id.
func Post(cur realm, text string) int {
	author := caller(0, cur)
	if text == "" || len(text) > maxBytes {
		panic("a post has 1 to " + strconv.Itoa(maxBytes) + " bytes")
	}
	if len(posts) == maxPosts {
		posts = append([]post(nil), posts[1:]...)
	}
	lastID++
	posts = append(posts, post{lastID, author, text})
	chain.Emit("Posted", "id", strconv.Itoa(lastID), "author", author.String())
	return lastID
}

// Remove deletes one of the caller's own posts.
func Remove(cur realm, id int) {
	for i, p := range posts {
		if p.id != id {
			continue
		}
		if p.author != caller(0, cur) {
			panic("only the author can remove a post")
		}
		posts = append(posts[:i], posts[i+1:]...)
		return
	}
	panic("no such post")
}

// The unused first parameter keeps this from being a crossing function.
func caller(_ int, rlm realm) address {
	if !rlm.IsCurrent() {
		panic("not the current realm")
	}
	return rlm.Previous().Address()
}

// Render shows the newest posts. The path is a page number.
func Render(path string) string {
	if path == "" {
		path = "1"
	}
	page, err := strconv.Atoi(path)
	if err != nil || page < 1 || page > maxPosts/pageSize {
		return "No such page.\n"
	}
	out := "# Board\n\n"
	newest := len(posts) - 1 - (page-1)*pageSize
	for i := newest; i >= 0 && i > newest-pageSize; i-- {
		out += "- " + strconv.Itoa(posts[i].id) + ": " + inline(posts[i].text) + "\n"
	}
	return out
}

// EscapeInline leaves line breaks alone, and one would end the list item.
func inline(text string) string {
	words := strings.Fields(markdown.StripBidiAndZeroWidth(text))
	return markdown.EscapeInline(strings.Join(words, " "))
}
