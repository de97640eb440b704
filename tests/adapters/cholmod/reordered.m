% Octave's sparse Cholesky on a cube that is large enough for accsplit to order.
addpath(fileparts(mfilename("fullpath")));
A = cube(19);
n = rows(A);
b = cos(1:n)';
solves = @(M) norm(M * (M \ b) - b) < 1e-10 * norm(b);
assert(solves(A));
assert(solves(2 * A + speye(n)));
assert(solves(A + 0.01i * (triu(A, 1) - tril(A, -1))));

[R, p, order] = chol(A, "vector");
assert(p, 0);
assert(norm(R' * (R * b) - A(order, order) * b) < 1e-12 * norm(b));

% Its diagonal is positive, so it looks definite until the factorization is well under way.
indefinite = A - 0.9 * speye(n);
assert(solves(indefinite));
[~, bad, ~] = chol(indefinite, "vector");
assert(bad > 0);
