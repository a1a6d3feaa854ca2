/* The qdp command. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "commands.h"

enum { EXIT_FAILED = 1, EXIT_USAGE = 2 };

static const command_info commands[] = {
    {COMMAND_ENCODE, "encode", " INPUT... -o OUT.npy [options]",
     "Encode each row as a state vector, and write them as one NumPy array.", run_encode},
    {COMMAND_MEASURE, "measure", " INPUT... -o OUT --observables A,B | --probabilities 0,2 [options]",
     "Encode each row, measure its state, and write the values as NumPy or CSV.", run_encode},
    {COMMAND_INSPECT, "inspect", " INPUT... [options]",
     "Describe an input or a circuit, and the qubits and memory that it needs.", run_inspect},
    {COMMAND_DEVICES, "devices", "", "List the devices that this build can use.", run_devices},
};

static const command_info *find_command(const char *name) {
    for (size_t i = 0; i < COUNTOF(commands); i++)
        if (strcmp(name, commands[i].name) == 0) return &commands[i];
    return NULL;
}

static qdp_status run_command(const command_info *info, int count, char **words, qdp_error *err) {
    arguments args;
    qdp_status rc = arguments_parse(info->which, count, words, &args, err);
    if (!rc && args.help) print_command_help(stdout, info);
    if (!rc && !args.help) rc = info->run(&args, err);
    arguments_clear(&args);
    return rc;
}

static qdp_status run_without_command(const char *word, qdp_error *err) {
    if (strcmp(word, "--version") == 0)
        print(stdout, "qdp %s\n", qdp_version());
    else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0)
        print_overview(stdout, commands, COUNTOF(commands));
    else
        return fail_usage(err, "unknown command '%s'; expected encode, measure, inspect or devices", word);
    return QDP_OK;
}

/* The next file to be opened would take the number of a closed stream, and get what is printed there. What
 * holds the place cannot be written either, even through /dev/stdout. */
static bool hold_closed_streams(void) {
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/", O_PATH) != fd) return false;
    return true;
}

int main(int argc, char **argv) {
    if (!hold_closed_streams()) return EXIT_FAILED;
    static char error_buffer[BUFSIZ];
    (void)setvbuf(stderr, error_buffer, _IOLBF, sizeof error_buffer);
    (void)signal(SIGXFSZ, SIG_IGN); /* so that a file size limit is an error with a message */
    if (argc < 2) {
        print_overview(stderr, commands, COUNTOF(commands));
        return EXIT_USAGE;
    }
    qdp_error err;
    const command_info *info = find_command(argv[1]);
    qdp_status rc = info ? run_command(info, argc - 2, argv + 2, &err) : run_without_command(argv[1], &err);
    if ((fflush(stdout) || ferror(stdout)) && !rc)
        rc = fail(&err, QDP_ERR_IO, "cannot write to standard output: %s", strerror(errno));
    if (!rc) return 0;

    print(stderr, "qdp: error: ");
    print_escaped(stderr, err.message);
    print(stderr, "\n");
    if (rc != QDP_ERR_ARGUMENT) return EXIT_FAILED;
    print(stderr, "See 'qdp %s%s--help'.\n", info ? info->name : "", info ? " " : "");
    return EXIT_USAGE;
}
