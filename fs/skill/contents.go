package skill

// Contents holds blobs in memory.
type Contents map[Hash][]byte

// Blob returns the bytes behind a hash.
func (c Contents) Blob(hash Hash) ([]byte, error) {
	data, ok := c[hash]
	if !ok {
		return nil, ErrNoBlob
	}
	return data, nil
}

// PutBlob keeps data, and returns its hash.
func (c Contents) PutBlob(data []byte) (Hash, error) {
	hash := Sum(data)
	c[hash] = data
	return hash, nil
}
