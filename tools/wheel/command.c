/* The one name that the command exports when it is built as a library, for launcher.c. */

int main(int argc, char **argv);
__attribute__((visibility("default"))) int bergy_command(int argc, char **argv);

int bergy_command(int argc, char **argv)
{
    return main(argc, argv);
}
