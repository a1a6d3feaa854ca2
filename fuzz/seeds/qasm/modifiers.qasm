gate x_(a, x) b, c { /* a pair */ h b; cx b, c; rz(a + x) c; cx b, c; h b; gphase(-a); }
@note anything
#pragma other
negctrl @ inv @ pow(2) @ x_(1, tau) $0, $2, $1;
ctrl(2) @ pow(0.5) @ y $1, $0, $3;
pow(-0.25) @ s $1;
barrier;
