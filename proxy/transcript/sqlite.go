package transcript

import (
	"database/sql"
	"encoding/json"
	"errors"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// isDatabase goes by the name if it can, because closing a file drops every
// lock that this process has on it, those of another reader too.
func isDatabase(path string) bool {
	if ext := filepath.Ext(path); ext == ".db" || ext == ".jsonl" || ext == compressed {
		return ext == ".db"
	}
	file, err := openRegular(path)
	if err != nil {
		return false
	}
	defer file.Close()
	const magic = "SQLite format 3\x00"
	start, _ := io.ReadAll(io.LimitReader(file, int64(len(magic)))) // a short one does not match
	return string(start) == magic
}

// databaseState is what the files of a database show from outside.
type databaseState struct {
	size         int64
	main, logged time.Time // when it and its write-ahead log were written; zero if the log is empty
	indexed      bool      // the log has its index, which the first to open the database makes
}

func stateOf(path string) (s databaseState, err error) {
	if path, err = filepath.EvalSymlinks(path); err != nil { // the log is beside the real file
		return s, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return s, err
	}
	if !info.Mode().IsRegular() {
		return s, ErrNotTranscript
	}
	s.size, s.main = info.Size(), info.ModTime()
	if log, err := os.Stat(path + "-wal"); err == nil && log.Size() > 0 {
		s.logged = log.ModTime()
	}
	index, err := os.Stat(path + "-shm")
	s.indexed = err == nil && index.Mode().IsRegular()
	return s, nil
}

func (s databaseState) modified() time.Time {
	if s.logged.After(s.main) {
		return s.logged
	}
	return s.main
}

// withDatabase lets read look at a database that another program owns. It may do so more than once.
//
// Readers of a write-ahead log block no writer. But where there is no log, even a read-only
// connection makes one and leaves it behind, or takes a lock that writers wait for. So then the
// file is read as if nothing could change it, and again if something did.
func withDatabase(path string, read func(database) error) error {
	for range 3 {
		before, err := stateOf(path)
		if err != nil {
			return err
		}
		if !before.logged.IsZero() {
			options := "mode=ro&_pragma=busy_timeout(2000)"
			if before.indexed {
				options += "&readonly_shm=1"
			}
			return connect(path, options, read)
		}
		err = connect(path, "mode=ro&immutable=1", read)
		if after, _ := stateOf(path); after.size == before.size && after.main.Equal(before.main) {
			return err
		}
	}
	return errors.New("it keeps changing while it is read")
}

func connect(path, options string, read func(database) error) error {
	// A path on Windows needs a slash before its drive.
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: options}
	db, err := sql.Open("sqlite", address.String())
	if err != nil {
		return err
	}
	defer db.Close()
	err = read(database{db})
	if failure, ok := errors.AsType[*sqlite.Error](err); ok && failure.Code() == sqlite3.SQLITE_NOTADB {
		return ErrNotTranscript
	}
	return err
}

type database struct{ *sql.DB }

// each gives the rows of a query as JSON objects, as an export has them.
func (db database) each(yield func(gjson.Result), query string, args ...any) error {
	rows, err := db.Query(query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return err
	}
	values := make([]any, len(columns))
	for i := range values {
		values[i] = new(any)
	}
	for rows.Next() {
		if err := rows.Scan(values...); err != nil {
			return err
		}
		object := make(map[string]any, len(columns))
		for i, column := range columns {
			object[column] = decoded(column, *values[i].(*any))
		}
		if data, err := json.Marshal(object); err == nil { // it refuses only an infinite number
			yield(gjson.ParseBytes(data))
		}
	}
	return rows.Err()
}
