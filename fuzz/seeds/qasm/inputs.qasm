OPENQASM 3.0;
include "stdgates.inc";
pragma qdp 1 big weights w t
const int n = 2;
input array[float[64], n, 2] w;
input angle t;
input float θ;
qubit[n] q;
float[64] y = sin(θ) ** 2 - abs(w[0, 1]) / pow(t, -1.5e0);
U(y, w[1][-1], π / 2) q; // both
rxx(asin(t) * 4 / 2) q[0], q[1];
