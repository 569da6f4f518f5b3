import FoundationEssentials
import Glibc
import HubCore

/// A sensor that one of the kernel's industrial I/O drivers reads, such as srf04 or vl53l0x.
struct IIOSensor: Sendable {
    private static let root = "/sys/bus/iio/devices"

    /// The name that the driver gives the sensor, or the path of the sensor's folder.
    let name: String

    /// Returns a function that measures once and blocks meanwhile. It gives metres, or nil for no echo.
    func open() throws(Failure) -> () throws(Failure) -> Double? {
        let folder = try find()
        guard let scale = Self.text("\(folder)/in_distance_scale").flatMap(Double.init) else {
            throw Failure("\(folder) measures no distance")
        }
        return { () throws(Failure) in
            errno = 0
            if let raw = Self.text("\(folder)/in_distance_raw").flatMap(Double.init) { return raw * scale }
            // The drivers tell of a lost echo by failing the read.
            if errno == ETIMEDOUT || errno == EIO { return nil }
            throw Failure("cannot read \(folder)/in_distance_raw: \(OS.lastError)")
        }
    }

    /// Finds the sensor's folder by name, since the numbers of the folders change from one boot to the next.
    private func find() throws(Failure) -> String {
        guard !name.hasPrefix("/") else { return name }
        let folders = ((try? FileManager.default.contentsOfDirectory(atPath: Self.root)) ?? []).map {
            "\(Self.root)/\($0)"
        }
        let named = folders.filter { Self.text("\($0)/name") == name }
        guard named.count == 1 else {
            let known = folders.compactMap { Self.text("\($0)/name") }.sorted().joined(separator: ", ")
            throw Failure(
                "\(named.count) IIO devices are named \(name). This machine has \(known.isEmpty ? "none. Load the sensor's overlay" : known)"
            )
        }
        return named[0]
    }

    /// Returns a file's text from a single read, since each read makes the driver measure again.
    private static func text(_ path: String) -> String? {
        let file = Glibc.open(path, O_RDONLY | O_CLOEXEC)
        guard file >= 0 else { return nil }
        defer { close(file) }
        return OS.readSome(from: file).map { String(decoding: $0, as: UTF8.self).trimmed }
    }
}
