# For `install` and for the suites' own scripts, which run in their folders: `. ../installing.sh`.
# Everything goes into $cache, from the registries that pip, mvn, go and micromamba are set up for.
cache=$BERGY_INTEROP_CACHE
venv=$cache/interop-venv
mkdir -p "$cache/stamps"

# locked NAME COMMAND... keeps two runs on one machine from installing the same thing at once.
locked() (
    exec 9>"$cache/stamps/$1.lock"
    shift
    flock 9
    "$@"
)

# once KEY COMMAND... runs the command unless it has succeeded with this key and these arguments.
once() {
    stamp=$cache/stamps/$(echo "$*" | cksum | tr ' ' -)
    shift
    [ -f "$stamp" ] || locked "$1" stamped "$stamp" "$@"
}

stamped() {
    [ -f "$1" ] && return
    (shift && "$@")
    touch "$1"
}

# daily COMMAND FILE follows the latest releases, and the file's changes.
daily() {
    once "$(date +%F) $(cksum <"$2")" "$1" "$2"
}

# jars FOLDER GROUP:ARTIFACT:VERSION... leaves just these jars in $cache/FOLDER. Spark loads those
# of every folder in spark-jars/.
jars() {
    [ "$(cat "$cache/$1/installed" 2>/dev/null)" = "$*" ] || locked jars copy_jars "$@"
}

copy_jars() {
    folder=$cache/$1
    wanted=$*
    shift
    rm -rf "$folder"
    for artifact; do
        (cd "$cache" && mvn -q -B dependency:copy -Dartifact="$artifact" -DoutputDirectory="$folder")
    done
    echo "$wanted" >"$folder/installed"
}

# conda FOLDER PACKAGE... installs programs from conda-forge into $cache/FOLDER/bin.
conda() {
    once "" conda_create "$@"
}

conda_create() {
    folder=$cache/$1
    shift
    if ! command -v micromamba >/dev/null; then
        echo "Please install micromamba, which fetches these from conda-forge: $*" >&2
        exit 1
    fi
    rm -rf "$folder"
    micromamba create -q -y -p "$folder" -c conda-forge "$@"
}

# Debian 12's Go is too old for iceberg-go. From 1.21 on, Go fetches the toolchain that it needs.
find_go() {
    PATH=$PATH:/usr/local/go/bin
    go env GOTOOLCHAIN 2>/dev/null | grep -q . && return
    conda go go-nocgo
    PATH=$cache/go/bin:$PATH
}

# Java's reference REST server, less the libraries that PySpark has.
rest_jars() (
    iceberg=1.12.0
    jetty=12.0.25
    jars rest-jars org.apache.iceberg:iceberg-core:$iceberg:jar:tests \
        $(printf "org.apache.iceberg:iceberg-%s:$iceberg " api core common bundled-guava) \
        $(printf "org.eclipse.jetty:jetty-%s:$jetty " server http io util security session) \
        org.eclipse.jetty.ee10:jetty-ee10-servlet:$jetty jakarta.servlet:jakarta.servlet-api:6.0.0 \
        org.apache.httpcomponents.core5:httpcore5:5.3.4 \
        com.github.ben-manes.caffeine:caffeine:2.9.3 \
        dev.failsafe:failsafe:3.3.2 org.xerial:sqlite-jdbc:3.50.3.0
)
