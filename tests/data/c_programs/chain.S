/* chain(steps): multiply-adds, each of which needs the one before. */
#define SUM $1
	.text
	.globl chain
	.ent chain
chain:
	vmad SUM, SUM, SUM, SUM
	vmad SUM, SUM, SUM, SUM
	subl $16, 1, $16
	bgt $16, chain
	ret
	.end chain
