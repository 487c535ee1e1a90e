//! Prints the JSON Schema that is kept in `docs/report.schema.json`.

fn main() {
    print!("{}", pathcov_report::json_schema());
}
