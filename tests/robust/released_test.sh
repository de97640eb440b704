#!/usr/bin/env bash
# What has been released keeps working: the exported symbols, and a database of each schema version.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"
kept=$SOURCE/tests/robust/released

declare -A feature_of=([libaccsplit_mpi.so]=MPI)

# A new symbol is added to the list; none is ever taken out.
for library in $(cut -d ' ' -f 1 "$kept/symbols.txt" | uniq); do
    [[ -z ${feature_of[$library]:-} ]] || built "${feature_of[$library]}" || continue
    path=$(find "$BUILD"/lib* -name "$library" -print -quit)
    [[ -n $path ]] || fail "$library was not built"
    nm -D --defined-only "$path" | awk -v library="$library" '{ print library, $3 }' | LC_ALL=C sort >out
    grep "^$library " "$kept/symbols.txt" | diff - out || fail "$library exports other symbols"
done

for fixture in "$kept"/version-*.db.gz; do
    gzip -dc "$fixture" >a.db
    export ACCSPLIT_PROFILE=fixture
    for written in no yes; do
        accsplit export | cut -d, -f1-16 | cmp - <(gzip -dc "$kept/samples.csv.gz")
        same "$(sql "SELECT profile, threads, coalesce(node, created > '2026', cpu, gpu, gpu_uuid, driver, blas, ranks_per_device) FROM profiles WHERE profile = 'fixture'")" 'fixture|16|1'
        same "$(sql "SELECT count(DISTINCT kernel), count(gflops) > 0, count(gbytes_per_second) > 0 FROM samples WHERE profile = 'fixture'")" '9|1|1'
        ok accsplit estimate acc_gemm 2000 2000 200 --format csv
        holds '0.0 + seconds BETWEEN 4e-5 AND 1.2e-4 FROM out'
        ok accsplit partition "$data/bcsstk33.trace" --format csv
        holds "0 + offloaded_updates > 100 FROM out WHERE policy = 'tuned'"
        ok accsplit show
        [[ $written == yes ]] || ok accsplit import "$data/h200.csv" --profile later
    done
done

# A pool's and a host's calibration, with the executor's kernels, and the first as it was exported.
gzip -dc "$kept/executor.db.gz" >a.db
gzip -dc "$kept/executor.csv.gz" >executor.csv
export ACCSPLIT_PROFILE=pool
for written in no yes; do
    accsplit export | cut -d, -f1-16 | cmp - executor.csv
    for profile in pool host; do
        accsplit estimate cpu_block_trsm 300 40 --profile $profile --format csv
        accsplit partition "$data/bcsstk33.trace" --profile $profile --format csv 2>err | cut -d, -f1,2 | grep -E '^(tuned|cpu),'
        ok accsplit show --profile $profile
    done | cmp - "$kept/executor.answers"
    [[ $written == yes ]] || ok accsplit import executor.csv --profile again
done
accsplit export --profile again | cut -d, -f1-16 | cmp - executor.csv

# That release refuses a profile with a kernel or a part of type d that it does not know.
for names in 'part FROM fitted' 'kernel FROM fitted_kernel'; do
    of="SELECT $names JOIN profile ON id = profile_id WHERE type = 'd' AND name ="
    same "$(sql "$of 'again' EXCEPT $of 'pool'")" ''
done
same "$(sql "SELECT type FROM fitted WHERE part = 'plan.correction'")" d+

# The views of that release's file hide the mark, once today's command has written to it.
ok accsplit import - --profile lu <<<$'kernel,m,n,seconds\ncpu_block_getrf,9,9,1e-6'
same "$(sql "SELECT type FROM fitted_kernel WHERE kernel = 'cpu_block_getrf'")" d+
same "$(sql "SELECT type FROM accuracy WHERE profile = 'lu'")" d
