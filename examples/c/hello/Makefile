# As for the chip. Try: swsim env make run
hello: host.o slave.o
	sw5cc -hybrid host.o slave.o -o $@

host.o: host.c
	sw5cc -host -O2 -c $<

slave.o: slave.c
	sw5cc -slave -O2 -msimd -c $<

run: hello
	bsub -I -b -n 1 -cgsp 64 ./hello

clean:
	rm -f hello *.o
