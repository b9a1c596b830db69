/* Files, by FILE and by descriptor. Its output must be glibc's. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define SHOW(call) ({ long value = (long)(call); printf("%s = %ld\n", #call, value); })
#define FAILS(call) ({ long value = (errno = 0, (long)(call)); printf("%s = %ld: %m\n", #call, value); })

static char text[100], large[200000];

static void by_file(void) {
    FILE *f = fopen("a.txt", "w");
    SHOW(fprintf(f, "%d %s\n", 12, "first")), fputs("second line\n", f), SHOW(fputc(0x1ff, f));
    SHOW(fwrite("abcdef", 2, 3, f)), SHOW(ftell(f)), FAILS(fgetc(f)), SHOW(!!ferror(f));
    clearerr(f), SHOW(ferror(f)), SHOW(fflush(f)), SHOW(fclose(f));

    f = fopen("a.txt", "r");
    int number;
    SHOW(setvbuf(f, NULL, _IOFBF, 4096)), SHOW(fscanf(f, "%d", &number)), SHOW(number), SHOW(ftell(f));
    SHOW(getc(f)), SHOW(ungetc('#', f)), SHOW(ftell(f)), puts(fgets(text, 4, f));
    puts(fgets(text, 100, f));
    char *line = NULL;
    size_t size = 0;
    SHOW(getline(&line, &size, f)), puts(line), SHOW(fgetc(f)), SHOW(getdelim(&line, &size, 'b', f));
    SHOW(feof(f)), SHOW(fread(text, 3, 5, f)), SHOW(!!feof(f)), SHOW(fgets(text, 9, f));
    SHOW(getline(&line, &size, f)), SHOW(fscanf(f, "%d", &number)), FAILS(fputc('x', f));
    SHOW(fseek(f, -2, SEEK_END)), SHOW(feof(f)), SHOW(fread(text, 1, 2, f)), SHOW(feof(f));
    rewind(f), SHOW(ferror(f)), SHOW(fgetc(f)), SHOW(fseek(f, 2, SEEK_CUR)), SHOW(fgetc(f));
    fpos_t place;
    fgetpos(f, &place), fgetc(f), fsetpos(f, &place), SHOW(fgetc(f));
    FAILS(fseek(f, -1, SEEK_SET)), fclose(f), free(line);

    f = fopen("a.txt", "r+");
    fgetc(f), fseek(f, 0, SEEK_CUR), fputs("XY", f), fclose(f);
    f = fopen("a.txt", "a"), SHOW(ftell(f)), fputs("end", f), fclose(f);
    f = fopen("a.txt", "a+"), fputs("!", f), rewind(f), puts(fgets(text, 99, f)), fclose(f);
    freopen("a.txt", "r", stdin), SHOW(getchar()), SHOW(scanf("%s", text)), puts(text);

    f = fopen("large", "w+b");
    for (int i = 0; i < sizeof large; i++) large[i] = 'a' + i % 23;
    SHOW(fwrite(large, 1, sizeof large, f)), rewind(f), SHOW(fscanf(f, "%*s%n", &number));
    SHOW(number), fseek(f, 1, SEEK_SET), SHOW(fread(large, 1, sizeof large, f)), SHOW(large[199990]);
    fclose(f);
    FAILS(fopen("none", "r")), FAILS(fopen("a.txt", "wx")), FAILS(fopen("a.txt", "?"));
    FAILS(fopen("", "r")), FAILS(fopen("no/such", "w")), FAILS(fopen(".", "w"));
    f = fopen("/dev/null", "r+"), SHOW(fprintf(f, "gone")), fflush(f), SHOW(fgetc(f)), fclose(f);
}

static void by_descriptor(void) {
    struct stat status;
    SHOW(mkdir("folder", 0755)), FAILS(mkdir("folder", 0755));
    int d = open("folder/b", O_RDWR | O_CREAT | O_TRUNC, 0600);
    SHOW(write(d, "0123456789", 10)), SHOW(lseek(d, 3, SEEK_SET)), SHOW(read(d, text, 2));
    SHOW(text[1]), SHOW(write(d, "x", 1)), SHOW(dprintf(d, "%d", 77)), SHOW(lseek(d, 0, SEEK_CUR));
    SHOW(read(d, text, 50)), SHOW(read(d, text, 50)), SHOW(fstat(d, &status)), SHOW(status.st_size);
    FILE *f = fdopen(d, "r");
    rewind(f), puts(fgets(text, 99, f)), SHOW(fileno(f) == d), fclose(f), FAILS(close(d));
    SHOW(stat("folder/b", &status)), SHOW(status.st_mode), SHOW(status.st_size);
    SHOW(stat("folder", &status)), SHOW(S_ISDIR(status.st_mode)), FAILS(stat("none", &status));
    SHOW(access("folder/b", R_OK)), FAILS(access("none", F_OK)), FAILS(rmdir("folder"));
    SHOW(rename("folder/b", "c")), SHOW(remove("folder")), SHOW(unlink("c")), FAILS(remove("c"));
    SHOW(close(creat("d", 0644))), FAILS(read(99, text, 1)), FAILS(write(-1, text, 1));
    SHOW(getenv("NO_SUCH_VARIABLE")), setenv("V", "1", 1), setenv("V", "2", 0), puts(getenv("V"));
    unsetenv("V"), SHOW(getenv("V")), puts(getenv("PATH"));
    errno = EDOM, perror("before"), errno = EIO, perror(NULL), fprintf(stderr, "%d\n", fileno(stderr));
}

int main(void) { return by_file(), by_descriptor(), 0; }
