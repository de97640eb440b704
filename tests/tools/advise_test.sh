#!/usr/bin/env bash
# accsplit advise on matrices, through SuperLU_DIST's analysis.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"
ok accsplit import "$data/h200.csv"

# A dense matrix of order 600 has supernodes of 256, 256 and 88 columns, in any order of its rows.
awk 'BEGIN { print "%%MatrixMarket matrix coordinate pattern symmetric"; print 600, 600, 600 * 599 / 2
    for (i = 2; i <= 600; i++) for (j = 1; j < i; j++) print i, j }' >dense.mtx
ok accsplit advise dense.mtx --trace dense.trace --format csv
holds "count(*) = 10 AND 0.0 + min(gflop) BETWEEN 0.06 AND 0.144 FROM out"
has err 'not panel factorization or communication'
cp out expected
same "$(awk '!/^#/ { m = 0; for (i = 3; i < 3 + $2; i++) m += $i; k += $1; if (k + m != 600) bad++; n++ } END { print (n >= 2 && !bad) }' dense.trace)" 1
accsplit advise dense.trace --format csv 2>err | cmp - expected
{ printf '\xef\xbb\xbf' && sed 's/$/\r/' dense.mtx; } | accsplit advise - --format csv 2>err | cmp - expected
sed "1a % $(seq -s ' ' 900)" dense.mtx | sed 's/^/\n \t/' | tr '\n' '\r' | accsplit advise - --format csv 2>err | cmp - expected

ok accsplit advise dense.mtx --device-memory 80
has out 'Verdict +the accelerator pays: in resident mode'
has out 'which fit in 80 GB'
ok accsplit advise dense.mtx --device-memory 0.0001
has out 'Verdict +the accelerator does not pay'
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
