% The seven-point stencil on a cube.
function A = cube(side)
  line = spdiags(ones(side, 1) * [-1 2 -1], -1:1, side, side);
  A = kron(speye(side^2), line) + kron(kron(speye(side), line), speye(side)) + kron(line, speye(side^2));
end
