#include <bluetooth/bluetooth.h>
#include <bluetooth/hci.h>
#include <bluetooth/hci_lib.h>
#include <sys/ioctl.h>

// Swift cannot read the macro.
static inline int hubd_adapter_up(int socket, int index) { return ioctl(socket, HCIDEVUP, index); }
