% Sparse Cholesky from Octave. "record" saves the results in the file, and "compare" checks them.
[mode, file] = argv(){:};
addpath(fileparts(mfilename("fullpath")));
A = cube(14);
n = rows(A);
b = cos(1:n)';
seen.x = A \ b;
assert(norm(A * seen.x - b) < 1e-11 * norm(b));

[seen.R, seen.p, seen.order] = chol(A, "vector");
assert(seen.p, 0);
skew = 0.01i * (triu(A, 1) - tril(A, -1));
seen.z = (A + skew) \ b;

% Its diagonal is positive, so it looks definite until the factorization is well under way.
indefinite = A - 0.9 * speye(n);
seen.y = indefinite \ b;
[seen.partial, seen.bad, seen.bad_order] = chol(indefinite, "vector");
assert(seen.bad > 0);
[seen.unordered, seen.unordered_bad] = chol(indefinite);
assert(seen.unordered_bad > 0);

if strcmp(mode, "record")
  save("-binary", file, "seen");
else
  expected = load(file).seen;
  for [value, name] = seen
    assert(size(value), size(expected.(name)));
    assert(norm(value - expected.(name), 1) <= 1e-9 * norm(value, 1), name);
  end
end
