//go:build linux && portablemount

package rig

const portableMount = true
