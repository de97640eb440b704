# Prints the Laplacian of a grid as a Matrix Market file: awk -v x=32 -v y=32 -v z=32 -f grid.awk
BEGIN {
    order = x * y * z
    # With more, the factor of a flat grid would decay into slow subnormal numbers.
    diagonal = z > 1 ? 6 : 4
    print "%%MatrixMarket matrix coordinate real symmetric"
    print order, order, 4 * order - x * y - y * z - x * z
    for (i = 0; i < order; i++) {
        print i + 1, i + 1, diagonal
        if (i % x) print i + 1, i, -1
        if (int(i / x) % y) print i + 1, i + 1 - x, -1
        if (i >= x * y) print i + 1, i + 1 - x * y, -1
    }
}
