/* The simulator fills these in. */
__thread_local int _MYID, _ROW, _COL, _PEN, _CGN;
