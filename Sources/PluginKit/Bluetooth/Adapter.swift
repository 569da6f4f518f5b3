import CBluetooth
import FoundationEssentials
import Glibc
import HubCore

/// A Bluetooth controller, driven through raw HCI. Its commands block, so the hub runs them beside its loop.
public struct Adapter: Sendable, CustomStringConvertible {
    private static let legacyScan: (parameters: UInt16, enable: UInt16) = (0x0B, 0x0C)
    private static let extendedScan: (parameters: UInt16, enable: UInt16) = (0x41, 0x42)

    private let index: Int32

    public var description: String { "hci\(index)" }

    public static let first = Adapter(index: 0)

    /// Reads a name such as `hci0`.
    public static var format: Format<Adapter> {
        Format(example: "hci0", placeholder: first) { text throws(BadValue) in
            guard text.hasPrefix("hci"), let index = UInt8(text.dropFirst(3)) else {
                throw BadValue("is not an adapter", fix: "Write it like hci0")
            }
            return Adapter(index: Int32(index))
        }
    }

    /// A socket that does not block, with the controller's LE events and finished commands.
    public func listen() throws(Failure) -> Int32 {
        let socket = try open()
        var filter = hci_filter()
        hci_filter_set_ptype(HCI_EVENT_PKT, &filter)
        for event in [EVT_LE_META_EVENT, EVT_CMD_COMPLETE] { hci_filter_set_event(event, &filter) }
        setsockopt(socket, SOL_HCI, HCI_FILTER, &filter, socklen_t(MemoryLayout<hci_filter>.size))
        _ = fcntl(socket, F_SETFL, O_NONBLOCK)
        return socket
    }

    /// Starts a passive scan afresh, always listening and with duplicates, or only stops it.
    public func setScanning(_ isOn: Bool) throws(Failure) {
        let socket = try open()
        defer { close(socket) }
        // Without bluetoothd nobody else brings the adapter up. If that fails, the next command says why.
        if isOn { hubd_adapter_up(socket, index) }
        // A controller that was given extended commands refuses the legacy ones, and Linux uses them where it can.
        let isExtended = try hasExtendedScan(socket)
        let (scan, forever) = isExtended ? (Self.extendedScan, [UInt8](repeating: 0, count: 4)) : (Self.legacyScan, [])
        // Parameters are refused while a scan runs, and stopping may be refused when none does.
        try? send(scan.enable, [0, 0] + forever, socket)
        guard isOn else { return }
        let passiveEvery60ms: [UInt8] = [0, 0x60, 0, 0x60, 0]
        try send(scan.parameters, isExtended ? [0, 0, 1] + passiveEvery60ms : passiveEvery60ms + [0, 0], socket)
        try send(scan.enable, [1, 0] + forever, socket)
    }

    /// Whether the packet tells that somebody switched scanning on or off.
    static func isScanSwitch(_ packet: UnsafeRawBufferPointer) -> Bool {
        packet.count >= 6 && packet[1] == EVT_CMD_COMPLETE && packet[5] == 0x20
            && [legacyScan.enable, extendedScan.enable].contains(UInt16(packet[4]))
    }

    /// Checks the adapter for `hubd doctor`.
    func finding() throws(Failure) -> String {
        if let block { throw block }
        let socket = try open()
        defer { close(socket) }
        let isExtended = try hasExtendedScan(socket)
        // Reading the buffer size changes nothing, but needs the same right as scanning.
        try send(0x02, [], socket)
        return "It is up, and scans with the \(isExtended ? "extended" : "legacy") commands."
    }

    /// Why the kernel keeps the adapter switched off, if it does. Some images of Raspberry Pi OS start that way.
    public var block: Failure? {
        let folder = "/sys/class/bluetooth/\(self)"
        let files = (try? FileManager.default.contentsOfDirectory(atPath: folder)) ?? []
        guard let rfkill = files.first(where: { $0.hasPrefix("rfkill") }) else { return nil }
        func isBlocked(_ way: String) -> Bool {
            (try? String(contentsOfFile: "\(folder)/\(rfkill)/\(way)", encoding: .utf8))?.trimmed == "1"
        }
        if isBlocked("hard") { return Failure("it is blocked by a switch or the firmware, which rfkill cannot undo") }
        return isBlocked("soft") ? Failure("it is blocked by rfkill. Run `sudo rfkill unblock bluetooth`") : nil
    }

    private func open() throws(Failure) -> Int32 {
        let socket = hci_open_dev(index)
        guard socket >= 0 else { throw failure }
        return socket
    }

    private func hasExtendedScan(_ socket: Int32) throws(Failure) -> Bool {
        var commands = [UInt8](repeating: 0, count: 64)
        guard hci_read_local_commands(socket, &commands, 2000) == 0 else { throw failure }
        return commands[37] & 0x60 == 0x60
    }

    private func send(_ command: UInt16, _ parameters: [UInt8], _ socket: Int32) throws(Failure) {
        var parameters = parameters
        var status = UInt8(0)
        let result = withUnsafeMutablePointer(to: &status) { status in
            parameters.withUnsafeMutableBytes { bytes in
                var request = hci_request(
                    ogf: UInt16(OGF_LE_CTL), ocf: command, event: 0, cparam: bytes.baseAddress,
                    clen: Int32(bytes.count), rparam: status, rlen: 1)
                return hci_send_req(socket, &request, 2000)
            }
        }
        guard result == 0 else { throw failure }
        guard status == 0 else {
            throw Failure("it refuses to scan, with HCI status \(status). Stop other programs that scan")
        }
    }

    private var failure: Failure {
        switch errno {
        case ENODEV, EAFNOSUPPORT, EPIPE, EBADFD:
            Failure("there is no such adapter. `ls /sys/class/bluetooth` lists them")
        case EPERM, EACCES:
            Failure("scanning is not permitted. Run `sudo setcap cap_net_raw,cap_net_admin+ep` on the hubd program")
        case ENETDOWN: block ?? Failure("it is down. Run `sudo hciconfig \(self) up`")
        default: Failure("it does not answer: \(OS.lastError)")
        }
    }
}

/// Hands over the packets that wait on an adapter's socket, a bounded number at a time.
public func readPackets(from socket: Int32, _ body: (UnsafeRawBufferPointer) -> Void) throws(Failure) {
    let isAlive = withUnsafeTemporaryAllocation(byteCount: Int(HCI_MAX_EVENT_SIZE), alignment: 1) { buffer in
        for _ in 0..<64 {
            let count = read(socket, buffer.baseAddress, buffer.count)
            guard count > 0 else { return count < 0 && errno == EAGAIN }
            body(UnsafeRawBufferPointer(rebasing: buffer[..<count]))
        }
        return true
    }
    guard isAlive else { throw Failure("it was unplugged") }
}
