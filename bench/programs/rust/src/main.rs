//! iceberg-rust, answering the requests that ../../served.py describes.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufReader, BufWriter, stdin};
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result, bail};
use arrow_array::RecordBatch;
use arrow_ipc::{reader::StreamReader, writer::StreamWriter};
use futures::{TryStreamExt, future::try_join_all};
use iceberg::arrow::RecordBatchPartitionSplitter;
use iceberg::expr::{Predicate, Reference};
use iceberg::io::{FileIO, LocalFsStorageFactory};
use iceberg::scan::TableScan;
use iceberg::spec::{DataFile, DataFileFormat, Datum};
use iceberg::table::{StaticTable, Table};
use iceberg::transaction::{ApplyTransactionAction, Transaction};
use iceberg::writer::base_writer::data_file_writer::DataFileWriterBuilder;
use iceberg::writer::file_writer::ParquetWriterBuilder;
use iceberg::writer::file_writer::location_generator::{
    DefaultFileNameGenerator, DefaultLocationGenerator,
};
use iceberg::writer::file_writer::rolling_writer::RollingFileWriterBuilder;
use iceberg::writer::partitioning::{PartitioningWriter, fanout_writer::FanoutWriter};
use iceberg::writer::{IcebergWriter, IcebergWriterBuilder};
use iceberg::{Catalog, CatalogBuilder, TableIdent};
use iceberg_catalog_sql::{SqlBindStyle, SqlCatalog, SqlCatalogBuilder};
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Deserialize)]
struct Term {
    r#type: String,
    term: String,
    value: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Request {
    action: String,
    path: String,
    terms: Vec<Term>,
    columns: Vec<String>,
}

#[derive(Default)]
struct Peer {
    rows: Vec<RecordBatch>,
    target: Option<(SqlCatalog, Table)>,
}

fn name() -> Result<TableIdent> {
    Ok(TableIdent::from_strs(["bench", "t"])?)
}

fn predicate(term: &Term) -> Result<Predicate> {
    let value = match &term.value {
        Value::String(text) => Datum::date_from_str(text).or(Datum::decimal_from_str(text))?,
        number => Datum::long(number.as_i64().context("a value is no integer")?),
    };
    let column = Reference::new(&term.term);
    Ok(match term.r#type.as_str() {
        "eq" => column.equal_to(value),
        "lt" => column.less_than(value),
        "lt-eq" => column.less_than_or_equal_to(value),
        "gt-eq" => column.greater_than_or_equal_to(value),
        other => bail!("no test is named {other}"),
    })
}

async fn open(request: &Request) -> Result<StaticTable> {
    Ok(StaticTable::from_metadata_file(&request.path, name()?, FileIO::new_with_fs()).await?)
}

async fn scan(request: &Request) -> Result<TableScan> {
    let table = open(request).await?;
    let mut scan = table.scan().with_batch_size(Some(65_536));
    let terms: Result<Vec<_>> = request.terms.iter().map(predicate).collect();
    if let Some(filter) = terms?.into_iter().reduce(Predicate::and) {
        scan = scan.with_filter(filter);
    }
    if request.columns != ["*"] {
        scan = scan.select(&request.columns);
    }
    Ok(scan.build()?)
}

async fn write_files(table: Table, rows: Vec<RecordBatch>, part: usize) -> Result<Vec<DataFile>> {
    let metadata = table.metadata();
    let schema = metadata.current_schema().clone();
    let zstd = WriterProperties::builder().set_compression(Compression::ZSTD(Default::default()));
    let prefix = format!("{}-{part}", SystemTime::now().duration_since(UNIX_EPOCH)?.as_nanos());
    let files = DataFileWriterBuilder::new(RollingFileWriterBuilder::new_with_default_file_size(
        ParquetWriterBuilder::new(zstd.build(), schema.clone()),
        table.file_io().clone(),
        DefaultLocationGenerator::new(metadata)?,
        DefaultFileNameGenerator::new(prefix, None, DataFileFormat::Parquet),
    ));
    let spec = metadata.default_partition_spec().clone();
    if spec.is_unpartitioned() {
        let mut writer = files.build(None).await?;
        for batch in rows {
            writer.write(batch).await?;
        }
        return Ok(writer.close().await?);
    }
    let splitter = RecordBatchPartitionSplitter::try_new_with_computed_values(schema, spec)?;
    let mut writer = FanoutWriter::new(files);
    for batch in rows {
        for (key, piece) in splitter.split(&batch)? {
            writer.write(key, piece).await?;
        }
    }
    Ok(writer.close().await?)
}

impl Peer {
    async fn connect(&mut self, database: &str) -> Result<()> {
        let catalog = SqlCatalogBuilder::default()
            .uri(format!("sqlite:{database}"))
            .warehouse_location("file:///unused")
            .sql_bind_style(SqlBindStyle::QMark)
            .with_storage_factory(Arc::new(LocalFsStorageFactory))
            .load("default", HashMap::new())
            .await?;
        let table = catalog.load_table(&name()?).await?;
        self.target = Some((catalog, table));
        Ok(())
    }

    /// One writer uses one thread, so each thread writes files of its own.
    async fn append(&mut self) -> Result<()> {
        let (catalog, table) = self.target.as_mut().context("no table is open")?;
        let share = self.rows.len().div_ceil(std::thread::available_parallelism()?.get());
        let parts = self.rows.chunks(share).enumerate();
        let jobs =
            parts.map(|(n, rows)| tokio::spawn(write_files(table.clone(), rows.to_vec(), n)));
        let transaction = Transaction::new(table);
        let mut append = transaction.fast_append().with_check_duplicate(false);
        for files in try_join_all(jobs).await? {
            append = append.add_data_files(files?);
        }
        *table = append.apply(transaction)?.commit(catalog).await?;
        Ok(())
    }

    fn save(&self, path: &str) -> Result<()> {
        let schema = self.rows.first().context("there are no rows")?.schema();
        let mut writer = StreamWriter::try_new(BufWriter::new(File::create(path)?), &schema)?;
        self.rows.iter().try_for_each(|batch| writer.write(batch))?;
        Ok(writer.finish()?)
    }

    async fn answer(&mut self, request: &Request) -> Result<Value> {
        match request.action.as_str() {
            "scan" => self.rows = scan(request).await?.to_arrow().await?.try_collect().await?,
            "first" => {
                let batch = scan(request).await?.to_arrow().await?.try_next().await?;
                return Ok(json!(batch.map(|rows| rows.slice(0, 1).num_columns())));
            }
            "plan" => {
                let tasks: Vec<_> = scan(request).await?.plan_files().await?.try_collect().await?;
                return Ok(tasks.iter().map(|task| task.data_file_path()).collect());
            }
            "history" => return Ok(json!(open(request).await?.metadata().snapshots().len())),
            "load" => {
                let file = BufReader::new(File::open(&request.path)?);
                self.rows = StreamReader::try_new(file, None)?.collect::<Result<_, _>>()?;
            }
            "save" => self.save(&request.path)?,
            "drop" => self.rows.clear(),
            "connect" => self.connect(&request.path).await?,
            "append" => self.append().await?,
            other => bail!("no action is named {other}"),
        }
        Ok(Value::Null)
    }
}

#[tokio::main]
async fn main() -> Result<()> {
    let mut peer = Peer::default();
    for line in stdin().lines() {
        println!("{}", peer.answer(&serde_json::from_str(&line?)?).await?);
    }
    Ok(())
}
