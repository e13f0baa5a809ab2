//go:build !darwin && !(linux && portablemount)

package folder

const portable = false
