#include "server/rpc/server_main.h"

int main(int argc, char** argv) { return sope::ServerMain(argc, argv); }
