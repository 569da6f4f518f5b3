#include <bluetooth/bluetooth.h>
#include <bluetooth/hci.h>
#include <bluetooth/hci_lib.h>
#include <sys/ioctl.h>

// Swift cannot read the macro.
static inline int hubd_adapter_up(int socket, int index) { return ioctl(socket, HCIDEVUP, index); }

// Writes the address of the adapter's one connected device, and fails if there is none or more than one.
static inline int hubd_only_peer(int socket, int index, char address[18]) {
    _Alignas(struct hci_conn_info) char room[sizeof(struct hci_conn_list_req) + 2 * sizeof(struct hci_conn_info)];
    struct hci_conn_list_req *list = (struct hci_conn_list_req *)room;
    list->dev_id = index;
    list->conn_num = 2;
    return ioctl(socket, HCIGETCONNLIST, list) == 0 && list->conn_num == 1 ? ba2str(&list->conn_info[0].bdaddr, address) : -1;
}
