// Command go is iceberg-go, answering the requests that ../../served.py describes.
package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"log"
	"os"
	"runtime"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/catalog"
	sqlcatalog "github.com/apache/iceberg-go/catalog/sql"
	"github.com/apache/iceberg-go/io"
	"github.com/apache/iceberg-go/table"
	"github.com/apache/iceberg-go/table/compaction"
	_ "github.com/mattn/go-sqlite3"
)

type request struct {
	Action, Path string
	Terms        []json.RawMessage
	Columns      []string
}

type peer struct {
	rows   []arrow.RecordBatch
	target *table.Table
}

var (
	ctx  = context.Background()
	name = catalog.ToIdentifier("bench.t")
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func open(location string) *table.Table {
	return must(table.NewFromLocation(ctx, name, location, io.LoadFSFunc(nil, location), nil))
}

func scan(r request, options ...table.ScanOption) *table.Scan {
	tbl := open(r.Path)
	var filter iceberg.BooleanExpression = iceberg.AlwaysTrue{}
	for _, term := range r.Terms {
		filter = iceberg.NewAnd(filter, must(iceberg.ParseExpr(term, tbl.Schema())))
	}
	options = append(options, table.WithRowFilter(filter), table.WithSelectedFields(r.Columns...))
	return tbl.Scan(options...)
}

func read(rows *table.Scan) (all []arrow.RecordBatch) {
	_, batches, err := rows.ToArrowRecords(ctx)
	check(err)
	for batch, err := range batches {
		all = append(all, must(batch, err))
	}
	return all
}

func plan(r request) (paths []string) {
	for _, task := range must(scan(r).PlanFiles(ctx)) {
		paths = append(paths, task.File.FilePath())
	}
	return paths
}

func (p *peer) load(path string) {
	for reader := must(ipc.NewReader(must(os.Open(path)))); reader.Next(); {
		reader.RecordBatch().Retain()
		p.rows = append(p.rows, reader.RecordBatch())
	}
}

func (p *peer) save(path string) {
	out := ipc.NewWriter(must(os.Create(path)), ipc.WithSchema(p.rows[0].Schema()))
	for _, batch := range p.rows {
		check(out.Write(batch))
	}
	check(out.Close())
}

func (p *peer) connect(database string) {
	db := must(sql.Open("sqlite3", database))
	cat := must(sqlcatalog.NewCatalog("default", db, sqlcatalog.SQLite, iceberg.Properties{}))
	p.target = must(cat.LoadTable(ctx, name))
}

func (p *peer) compact() {
	var work []table.CompactionTaskGroup
	for _, group := range must(compaction.Analyze(ctx, p.target, compaction.DefaultConfig())).Groups {
		work = append(work, table.CompactionTaskGroup{
			PartitionKey: group.PartitionKey, Tasks: group.Tasks, TotalSizeBytes: group.TotalSizeBytes,
		})
	}
	must(p.target.RewriteDataFiles(ctx, work, table.RewriteDataFilesOptions{}))
}

func (p *peer) answer(r request) any {
	switch r.Action {
	case "scan":
		p.rows = read(scan(r))
	case "first":
		return read(scan(r, table.WithLimit(1)))[0].NumCols()
	case "plan":
		return plan(r)
	case "history":
		return len(open(r.Path).Metadata().Snapshots())
	case "load":
		p.load(r.Path)
	case "save":
		p.save(r.Path)
	case "drop":
		p.rows = nil
		runtime.GC()
	case "connect":
		p.connect(r.Path)
	case "append":
		p.target = must(p.target.Append(ctx, must(array.NewRecordReader(p.rows[0].Schema(), p.rows)), nil))
	case "compact":
		p.compact()
	default:
		log.Fatalf("no action is named %s", r.Action)
	}
	return nil
}

func main() {
	var p peer
	for in, out := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout); in.More(); {
		var r request
		check(in.Decode(&r))
		check(out.Encode(p.answer(r)))
	}
}
