% Records what Octave's users of UMFPACK give, or compares with that record.
1;

function a = convection(side, speed)
  e = ones(side, 1);
  t = spdiags([(-1 - speed) * e, 2 * e, (-1 + speed) * e], -1:1, side, side);
  i = speye(side);
  a = kron(kron(t, i), i) + kron(kron(i, t), i) + kron(kron(i, i), t);
end

function [x, id] = solve_and_warn(a, b)
  lastwarn('', '');
  x = a \ b;
  [~, id] = lastwarn();
end

a = convection(8, 0.3);
b = cos((1:512)' * [1, 2]);
z = a + (0.5i - 1) * speye(512);
got = {a \ b, b' / a, z \ b, b' / z, (a - 3 * speye(512)) \ b, det(a / 5), det(z / 4)};

singular = convection(7, 0.2);
singular(:, 9) = singular(:, 8);
[~, got{end + 1}] = solve_and_warn(singular, b(1:343, 1));
assert(!isempty(got{end}));
broken = convection(6, 0.1);
broken(5, 5) = NaN;
[x, got{end + 1}] = solve_and_warn(broken, b(1:216, 1));
got{end + 1} = isnan(x);

got{end + 1} = sort(real(eigs(a, 3, 1.1, struct('v0', b(:, 1)))));
got{end + 1} = full(inv(convection(5, 0.3)));
for turn = 1:4
  [l, u, p, q] = lu(a + turn * speye(512));
  got{end + 1} = {l, u, p * b, q * b};
end

if strcmp(argv(){1}, 'record')
  expected = got;
  save('-binary', 'seen', 'expected');
else
  load('seen');
  for i = 1:numel(got)
    if isfloat(got{i})
      assert(norm(got{i} - expected{i}, 1) <= 1e-9 * norm(expected{i}, 1), 'answer %d differs', i);
    else
      assert(isequal(got{i}, expected{i}), 'answer %d differs', i);
    end
  end
end
