% Prints the seconds that A \ b takes on a cube.
addpath(fileparts(mfilename("fullpath")));
A = cube(str2double(argv(){1}));
b = ones(rows(A), 1);
tic;
x = A \ b;
printf("%.4f\n", toc);
assert(norm(A * x - b) < 1e-9 * norm(b));
