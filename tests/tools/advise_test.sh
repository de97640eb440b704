#!/usr/bin/env bash
# accsplit advise on matrices, through SuperLU_DIST's analysis.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"
ok accsplit import "$data/h200.csv"

# A dense matrix of order 600 has supernodes of 256, 256 and 88 columns, in any order of its rows.
awk 'BEGIN { print "%%MatrixMarket matrix coordinate pattern symmetric"; print 600, 600, 600 * 599 / 2
    for (i = 2; i <= 600; i++) for (j = 1; j < i; j++) print i, j }' >dense.mtx
ok accsplit advise dense.mtx --trace dense.trace --format csv
holds "count(*) = 11 AND 0.0 + min(gflop) BETWEEN 0.06 AND 0.144 AND min(factorization) = 'lu' FROM out"
holds "mode = 'plan' AND policy = 'planned' AND gflop + 0 BETWEEN 0.143 AND 0.146 AND whole_seconds > 0 FROM out WHERE rowid = 11"
cp out expected
sed -i '$d' out
holds "max(abs(seconds + panel_seconds + first_transfer_seconds + panel_return_seconds - total_seconds)) < 1e-9 FROM out"
holds "min(0.0 + panel_seconds) > 0 AND sum(first_transfer_seconds + 0 > 0) = sum(mode = 'resident' AND offloaded_flop_share + 0 > 0) FROM out"
has err 'communication between ranks are not counted'
same "$(awk '!/^#/ { m = 0; for (i = 3; i < 3 + $2; i++) m += $i; k += $1; if (k + m != 600) bad++; n++ } END { print (n >= 2 && !bad) }' dense.trace)" 1
accsplit advise dense.trace --format csv 2>err | cmp - <(sed '$d' expected)
{ printf '\xef\xbb\xbf' && sed 's/$/\r/' dense.mtx; } | accsplit advise - --format csv 2>err | cmp - expected
sed "1a % $(seq -s ' ' 900)" dense.mtx | sed 's/^/\n \t/' | tr '\n' '\r' | accsplit advise - --format csv 2>err | cmp - expected

ok accsplit advise dense.mtx --device-memory 80 --threads 64
has out 'which fit in 80 GB'
has err 'threads 64 cannot be priced: the host is the 16 threads'
ok accsplit advise dense.mtx --device-memory 0.0001 --format csv
holds "min(verdict) = 'does_not_pay' AND sum(advised = 'yes' AND device_bytes + 0 > 0) = 0 FROM out"
printf 'kernel,seconds\nacc_context,0.5\n' >start.csv
ok accsplit import "$data/h200.csv" start.csv --db start.db
ok accsplit advise dense.trace --db start.db --format csv
holds "0 + factorizations_to_repay = 1 + CAST(0.5 / ((SELECT seconds FROM out WHERE mode = 'resident' AND policy = 'cpu') - seconds - panel_return_seconds) AS INT) FROM out WHERE mode = 'resident' AND policy = 'tuned'"

printf '%%%%MatrixMarket matrix array real general\n2 2\n1\n0\n0\n1\n' >diagonal.mtx
ok accsplit advise diagonal.mtx
has out 'does not pay'
printf '%%%%MatrixMarket matrix coordinate complex hermitian\n2 2 1\n2 1 1 1\n' >complex.mtx
refuses 1 'no type z' accsplit advise complex.mtx
ok accsplit advise complex.mtx --type d
printf '%%%%MatrixMarket matrix coordinate real general\n2 3 1\n1 1 1\n' >wide.mtx
refuses 1 'wide.mtx, line 2: the matrix is not square \(2 by 3\)' accsplit advise wide.mtx
printf '%%%%MatrixMarket matrix coordinate real general\n2 2 2\n1 1 1\n' >cut.mtx
refuses 1 'cut.mtx, line 3: not valid Matrix Market' accsplit advise cut.mtx
refuses 1 'would overwrite' accsplit advise dense.mtx --trace ./dense.mtx
cp a.db kept.db
refuses 1 'would overwrite' accsplit advise dense.mtx --trace a.db
cp "$data/bcsstk33.trace" recorded.trace
refuses 1 'would overwrite recorded.trace' accsplit advise dense.mtx --trace recorded.trace
cmp "$data/bcsstk33.trace" recorded.trace
{ cat dense.trace && echo '1 1 1 1 1'; } >own.trace
ok accsplit advise dense.mtx --trace own.trace
cmp dense.trace own.trace
cmp a.db kept.db

# A definite matrix gets Cholesky's rows after LU's. With a like ordering, they have about half the flops.
awk -v x=36 -v y=36 -v z=36 -f "$SOURCE/scripts/grid.awk" >grid.mtx
ok accsplit advise grid.mtx --format csv --trace grid.trace
holds "count(*) = 16 AND min(iif(factorization = 'cholesky', rowid, 99)) = 11 FROM out"
holds "factorization = 'lu' AND gflop / (SELECT gflop FROM out WHERE rowid = 11) BETWEEN 1.95 AND 2.05 FROM out WHERE rowid = 16"
holds "sum(speedup_low + 0 > speedup + 0 OR speedup + 0 > speedup_high + 0) = 0 FROM out"
holds "min(verdict) = 'unsure' AND min(doubts LIKE '%lacks the cost of start-up%') FROM out WHERE factorization = 'lu'"
holds "max(whole_seconds || whole_verdict) = '' FROM out WHERE mode != 'plan'"
holds "whole_speedup + 0 BETWEEN 1 AND speedup + 0 AND abs(predicted_analysis_seconds + total_seconds + solve_seconds - whole_seconds) < 1e-9 FROM out WHERE policy = 'planned' AND factorization = 'cholesky'"
whole=$(sqlite3 :memory: '.import --csv out out' 'SELECT gflop FROM out LIMIT 1')
ok accsplit advise grid.trace --triangular --format csv
holds "max(factorization) = 'cholesky' AND gflop / $whole BETWEEN 0.5 AND 0.7 FROM out"
ok accsplit advise grid.mtx
same "$(grep -c 'derived from other kernels' err)" 1
tr -s ' \n' ' ' <out >sentence
has sentence 'Verdict the accelerator may pay: the whole Cholesky factorization takes [0-9.]+ ms on 16 threads.* [0-9.]+ ms with the accelerator \([0-9.]+× to [0-9.]+× as fast\), using [0-9.]+ GB'
has sentence 'In all, the analysis .*, the factorization and a solve .* take [0-9.]+ ms on the host, and [0-9.]+ ms with'
same "$(LC_ALL=C.UTF-8 grep -Ec '.{121}' out)" 0

# The best plan for a small matrix is all host, but within the prices' error of one that is not.
awk -v x=8 -v y=8 -v z=8 -f "$SOURCE/scripts/grid.awk" >near.mtx
ok accsplit advise near.mtx --keep-ordering
tr -s ' \n' ' ' <out >sentence
has sentence 'Verdict the accelerator may pay: [^.]* with the accelerator \(0\.[0-9]+× to'
lacks sentence 'may pay: [^.]*no part of it'

# Beside an analysis that takes seconds, that gain is nothing, until many factorizations share it.
printf 'kernel,bytes,seconds\ncpu_ordering,1000000,10\ncpu_ordering,4000000,40\n' >slow.csv
ok accsplit import "$data/h200.csv" slow.csv --db slow.db
ok accsplit advise grid.mtx --db slow.db --format csv
holds "verdict = 'unsure' AND whole_verdict = 'does_not_pay' FROM out WHERE policy = 'planned' AND factorization = 'cholesky'"
ok accsplit advise grid.mtx --db slow.db --format csv --factorizations 100000 --keep-ordering --trace kept.trace
holds "whole_verdict = 'unsure' FROM out WHERE policy = 'planned' AND factorization = 'cholesky'"
holds "(SELECT gflop FROM out WHERE policy = 'planned' AND factorization = 'cholesky') / (SELECT 1.0 * gflop FROM out) BETWEEN 0.35 AND 0.7"
cmp grid.trace kept.trace

# A bidiagonal matrix with its rows shuffled has hardly any work, once they are matched.
awk 'BEGIN { n = 3001; print "%%MatrixMarket matrix coordinate real general"; print n, n, 2 * n - 1
    for (j = 0; j < n; j++) for (i = j; i <= j + 1 && i < n; i++) print (i * 1237 + 5) % n + 1, j + 1, 2 + j - i }' >shuffled.mtx
ok accsplit advise shuffled.mtx --format csv
has err 'zeros on its diagonal, so its rows were matched first'
holds "max(gflop + 0) < 1e-3 AND min(verdict) = 'does_not_pay' FROM out WHERE mode != 'plan'"
has err 'for which a planned LU may find no pivots'
