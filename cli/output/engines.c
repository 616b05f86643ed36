/* What to paste into DuckDB, Spark, Trino and PyIceberg. A client's secret is left to fill in. */
#include "output/engines.h"

#include "output/console.h"

#define SPARK_CATALOG "--conf spark.sql.catalog.lake"

static void print_heading(const char *engine)
{
    output_text("\n");
    output_style(STYLE_BOLD);
    output_text(engine);
    output_style(STYLE_PLAIN);
    output_text("\n");
}

static void print_spark(const char *uri, bool authenticates)
{
    print_heading("Spark");
    output_line("  " SPARK_CATALOG "=org.apache.iceberg.spark.SparkCatalog \\");
    output_line("  " SPARK_CATALOG ".type=rest \\");
    if (authenticates) {
        output_line("  " SPARK_CATALOG ".token=SECRET \\");
    }
    output_line("  " SPARK_CATALOG ".uri=%s", uri);
}

static void print_trino(const char *uri, bool authenticates, bool is_on_s3)
{
    print_heading("Trino (etc/catalog/lake.properties)");
    output_line("  connector.name=iceberg");
    output_line("  iceberg.catalog.type=rest");
    output_line("  iceberg.rest-catalog.uri=%s", uri);
    if (authenticates) {
        output_line("  iceberg.rest-catalog.security=OAUTH2");
        output_line("  iceberg.rest-catalog.oauth2.token=SECRET");
    }
    if (is_on_s3) {
        output_line("  iceberg.rest-catalog.vended-credentials-enabled=true");
    }
    output_line("  %s", is_on_s3 ? "fs.native-s3.enabled=true" : "fs.hadoop.enabled=true");
}

void print_engine_settings(const char *uri, bool authenticates, bool is_on_s3)
{
    print_heading("DuckDB");
    output_line("  ATTACH '' AS lake (TYPE iceberg, ENDPOINT '%s', %s);", uri,
                authenticates ? "TOKEN 'SECRET'" : "AUTHORIZATION_TYPE 'none'");
    print_spark(uri, authenticates);
    print_trino(uri, authenticates, is_on_s3);
    print_heading("PyIceberg");
    output_line("  from pyiceberg.catalog import load_catalog");
    output_line("  catalog = load_catalog(\"lake\", type=\"rest\", uri=\"%s\"%s)", uri,
                authenticates ? ", token=\"SECRET\"" : "");
}
