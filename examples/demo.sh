#!/bin/sh
# A tour of the command. Usage: demo.sh BERGY FOLDER
# It works in a new folder under FOLDER, with a catalog of its own.
set -eu

program=$(cd "$(dirname "$1")" && pwd)/$(basename "$1")
mkdir -p "$2"
cd "$(mktemp -d "$2/run-XXXXXX")"

bergy() {
    "$program" --local . "$@"
}

# Prints a command as one would type it, and runs it.
show() {
    printf '\n$ %s\n' "$1"
    eval "$1"
}

# Prints orders with ids from $1 to $2, spread over $4 months from month $3 of 2026.
orders() {
    LC_ALL=C awk -v first="$1" -v last="$2" -v month="$3" -v months="$4" 'BEGIN {
        split("eu us apac latam", regions, " ")
        print "id,ordered_at,region,total"
        for (id = first; id <= last; id++)
            printf "%d,2026-%02d-%02d %02d:%02d:00,%s,%.2f\n", id,
                month + int((id - first) * months / (last - first + 1)), id % 28 + 1, id % 24,
                id % 60, regions[id % 4 + 1], id * 7919 % 20000 / 100
    }'
}

orders 1 120000 1 6 >orders.csv
orders 120001 140000 7 1 >july.csv
printf '%s\n' id,ordered_at,region,total '1,2026-01-02 01:01:00,us,99.5' \
    '140001,2026-07-31 23:59:00,eu,12.25' >corrections.csv

show "bergy append sales.orders orders.csv --create --partition-by 'month(ordered_at)'"
first=$(bergy log sales.orders | awk -F, 'NR == 2 { print $1 }')
show "bergy append sales.orders july.csv"
show "bergy scan sales.orders --where \"region IN ('eu', 'us') AND total > 100\" --limit 5"
show "bergy explain sales.orders --where \"ordered_at >= '2026-06-01'\""
show "bergy upsert sales.orders corrections.csv --on id"
show "bergy delete sales.orders --where \"region = 'latam'\""
show "bergy log sales.orders"
show "bergy scan sales.orders --snapshot $first -o before.parquet"

printf '\nThe table is yours to try:\n  %s --local %s describe sales.orders\n' "$program" "$PWD"
