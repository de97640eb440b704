% Prints the seconds that A \ b takes on a cube: backslash.m SIDE [CONVECTION]
addpath(fullfile(fileparts(mfilename("fullpath")), "..", "adapters", "cholmod"));
A = cube(str2double(argv(){1}));
if numel(argv()) > 1
  A += str2double(argv(){2}) * (tril(A, -1) - triu(A, 1));
end
b = ones(rows(A), 1);
tic;
x = A \ b;
printf("%.4f\n", toc);
assert(norm(A * x - b) < 1e-9 * norm(b));
