OPENQASM 2.0;
include "qelib1.inc";
qreg input[2]; qreg u[2]; creg c[2];
gate phase(angle) a, b { barrier a; cu3(angle^2, ln(2), 1/2) a, b; CX a, b; }
phase(-pi/4) input, u;
u(1, 2, 3) u[0];
rccx u[0], u[1], input[0];
