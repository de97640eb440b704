#!/usr/bin/env bash
# A matrix gives the same plan however it was saved, and other files are named for what they are.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"
ok accsplit import "$data/h200.csv"

cat >a.mtx <<'END'
%%MatrixMarket matrix coordinate real symmetric
4 4 7
1 1 5
2 1 1
4 1 2
2 2 6
3 2 1
3 3 7
4 4 8
END
ok accsplit plan a.mtx --format csv
cut -d, -f1-12 out >expected # the rest is the time that planning took

reads() {
    ok accsplit plan "$1" --format csv
    cut -d, -f1-12 out | cmp - expected || fail "$1 gives another plan"
}

{
    printf '%-72s%-8s\n' 'Four unknowns' FOUR
    printf '%14d%14d%14d%14d\n' 3 1 1 1
    printf '%-14s%14d%14d%14d%14d\n' rsa 4 4 7 0
    printf '%-16s%-16s%-20s\n' '(5I2)' '(7I2)' '(7F4.1)'
    printf '%s\n' ' 1 4 6 7 8' ' 1 2 4 2 3 3 4' ' 5.0 1.0 2.0 6.0 1.0 7.0 8.0'
} >a.rb
reads a.rb
for packer in gzip xz; do
    $packer <a.mtx >packed
    reads packed
    head -c 60 packed >broken
    refuses 1 'broken' accsplit plan broken
done
# The SuiteSparse collection ships a folder, with right-hand sides beside the matrix.
mkdir a && cp a.mtx a
printf '%%%%MatrixMarket matrix array real general\n4 1\n1\n1\n1\n1\n' >a/a_b.mtx
tar -czf a.tar.gz a/a_b.mtx a/a.mtx
reads a.tar.gz
sed 's/real/unsigned-integer/' a.mtx >unsigned.mtx
reads unsigned.mtx
{ printf '\xef\xbb\xbf%% a note\r\n' && sed 's/$/\r/' a.mtx; } >saved.mtx
reads saved.mtx

printf '%% a note\n%%%%MatrixMarket matrix coordinate complex hermitian\n2 2 1\n2 1 1 1\n' >complex.mtx
refuses 1 'no type z' accsplit plan complex.mtx
sed 's/^4 4 7$/4 4 5/' a.mtx >extra.mtx
refuses 1 'declares 5 entries, but the file holds 7' accsplit plan extra.mtx
printf '%%%%MatrixMarket matrix coordinate pattern symmetric\n2 2\n2 1\n' >sizeless.mtx
refuses 1 'line 2: the size line .* is missing' accsplit plan sizeless.mtx
refuses 1 'a.db .*SQLite' accsplit plan a.db
refuses 1 'report.png .*PNG image' accsplit advise "$SOURCE/docs/report.png"
