// Command gopeer reads and writes one table through iceberg-go, with rows as Arrow IPC streams.
// DATABASE is an SQLite file, or the address of a REST catalog, which gets $GOPEER_CREDENTIAL.
//
//	gopeer CATALOG DATABASE TABLE create          with the columns of the rows on standard input
//	gopeer CATALOG DATABASE TABLE scan [REF]      rows to standard output
//	gopeer CATALOG DATABASE TABLE append          rows from standard input
//	gopeer CATALOG DATABASE TABLE delete FILTER   the filter is the REST spec's JSON
//	gopeer CATALOG DATABASE TABLE delete-keys     equality deletes, from standard input
//	gopeer CATALOG DATABASE TABLE plan-box COL BOX the number of files that [xmin, ymin, xmax, ymax] needs
package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/catalog"
	"github.com/apache/iceberg-go/catalog/rest"
	sqlcatalog "github.com/apache/iceberg-go/catalog/sql"
	_ "github.com/apache/iceberg-go/io/gocloud/s3"
	"github.com/apache/iceberg-go/table"
	_ "github.com/mattn/go-sqlite3"
)

func connect(ctx context.Context, name, database string) (catalog.Catalog, error) {
	if strings.HasPrefix(database, "http://") {
		return rest.NewCatalog(ctx, name, database, rest.WithCredential(os.Getenv("GOPEER_CREDENTIAL")))
	}
	db, err := sql.Open("sqlite3", database)
	if err != nil {
		return nil, err
	}
	return sqlcatalog.NewCatalog(name, db, sqlcatalog.SQLite, iceberg.Properties{})
}

func create(ctx context.Context, cat catalog.Catalog, name table.Identifier) error {
	rows, err := ipc.NewReader(os.Stdin)
	if err != nil {
		return err
	}
	schema, err := table.ArrowSchemaToIcebergWithFreshIDs(rows.Schema(), false)
	if err != nil {
		return err
	}
	_, err = cat.CreateTable(ctx, name, schema)
	return err
}

func scan(ctx context.Context, tbl *table.Table, refs []string) (err error) {
	rows := tbl.Scan()
	if len(refs) > 0 {
		if rows, err = rows.UseRef(refs[0]); err != nil {
			return err
		}
	}
	schema, batches, err := rows.ToArrowRecords(ctx)
	if err != nil {
		return err
	}
	out := ipc.NewWriter(os.Stdout, ipc.WithSchema(schema))
	for batch, err := range batches {
		if err != nil {
			return err
		}
		if err := out.Write(batch); err != nil {
			return err
		}
	}
	return out.Close()
}

func appendRows(ctx context.Context, tbl *table.Table) error {
	rows, err := ipc.NewReader(os.Stdin)
	if err != nil {
		return err
	}
	_, err = tbl.Append(ctx, rows, nil)
	return err
}

func deleteRows(ctx context.Context, tbl *table.Table, text string) error {
	filter, err := iceberg.ParseExpr([]byte(text), tbl.Schema())
	if err != nil {
		return err
	}
	_, err = tbl.Delete(ctx, filter, nil)
	return err
}

func deleteKeys(ctx context.Context, tbl *table.Table) error {
	keys, err := ipc.NewReader(os.Stdin)
	if err != nil {
		return err
	}
	var ids []int
	for _, column := range keys.Schema().Fields() {
		field, found := tbl.Schema().FindFieldByName(column.Name)
		if !found {
			return fmt.Errorf("no column %q", column.Name)
		}
		ids = append(ids, field.ID)
	}
	transaction := tbl.NewTransaction()
	if err := transaction.CommitEqualityDeletes(ctx, ids, array.IterFromReader(keys), nil); err != nil {
		return err
	}
	_, err = transaction.Commit(ctx)
	return err
}

func planBox(ctx context.Context, tbl *table.Table, column, text string) error {
	var sides [4]float64
	if err := json.Unmarshal([]byte(text), &sides); err != nil {
		return err
	}
	box := iceberg.BoundingBox{MinX: sides[0], MinY: sides[1], MaxX: sides[2], MaxY: sides[3]}
	filter := iceberg.BBoxIntersects(iceberg.Reference(column), box)
	tasks, err := tbl.Scan(table.WithRowFilter(filter)).PlanFiles(ctx)
	fmt.Println(len(tasks))
	return err
}

func run(ctx context.Context, args []string) error {
	if len(args) < 4 {
		return fmt.Errorf("usage: gopeer CATALOG DATABASE TABLE ACTION [ARGUMENT]")
	}
	cat, err := connect(ctx, args[0], args[1])
	if err != nil {
		return err
	}
	name := catalog.ToIdentifier(args[2])
	if args[3] == "create" {
		return create(ctx, cat, name)
	}
	tbl, err := cat.LoadTable(ctx, name)
	if err != nil {
		return err
	}
	switch action, rest := args[3], args[4:]; {
	case action == "scan":
		return scan(ctx, tbl, rest)
	case action == "append":
		return appendRows(ctx, tbl)
	case action == "delete" && len(rest) == 1:
		return deleteRows(ctx, tbl, rest[0])
	case action == "plan-box" && len(rest) == 2:
		return planBox(ctx, tbl, rest[0], rest[1])
	case action == "delete-keys":
		return deleteKeys(ctx, tbl)
	}
	return fmt.Errorf("unknown action %q", args[3:])
}

func main() {
	if err := run(context.Background(), os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "gopeer:", err)
		os.Exit(1)
	}
}
