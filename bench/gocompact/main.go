// Command gocompact bin-packs one table through iceberg-go, with its default settings.
//
//	gocompact DATABASE TABLE
package main

import (
	"context"
	"database/sql"
	"log"
	"os"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/catalog"
	sqlcatalog "github.com/apache/iceberg-go/catalog/sql"
	"github.com/apache/iceberg-go/table"
	"github.com/apache/iceberg-go/table/compaction"
	_ "github.com/mattn/go-sqlite3"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	ctx := context.Background()
	db := must(sql.Open("sqlite3", os.Args[1]))
	cat := must(sqlcatalog.NewCatalog("default", db, sqlcatalog.SQLite, iceberg.Properties{}))
	tbl := must(cat.LoadTable(ctx, catalog.ToIdentifier(os.Args[2])))
	var work []table.CompactionTaskGroup
	for _, group := range must(compaction.Analyze(ctx, tbl, compaction.DefaultConfig())).Groups {
		work = append(work, table.CompactionTaskGroup{
			PartitionKey: group.PartitionKey, Tasks: group.Tasks, TotalSizeBytes: group.TotalSizeBytes,
		})
	}
	must(tbl.RewriteDataFiles(ctx, work, table.RewriteDataFilesOptions{}))
}
