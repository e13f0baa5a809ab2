// Package lint finds what is wrong or risky in a skill.
package lint
