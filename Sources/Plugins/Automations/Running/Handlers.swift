import HubCore

/// Handlers by their owners, called in the order in which they were first added.
struct Handlers {
    private var all: [ObjectIdentifier: (serial: Int, run: () -> Void)] = [:]
    private var serial = 0

    subscript(owner: ObjectIdentifier) -> (() -> Void)? {
        get { all[owner]?.run }
        set {
            serial += 1
            all[owner] = newValue.map { (serial, $0) }
        }
    }

    var isEmpty: Bool { all.isEmpty }
    var owners: [ObjectIdentifier] { all.sorted(by: \.value.serial).map(\.key) }
    var inOrder: [() -> Void] { all.values.sorted(by: \.serial).map(\.run) }
}
