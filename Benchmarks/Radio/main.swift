import BeaconPlugin
import Bluetooth
import FoundationEssentials
import HubCore

// Usage: hubd-bench            how fast adverts are decoded and matched
//        hubd-bench WALK...    the error of ranging on recordings with the columns t_s, receiver, distance_m, rssi_dbm
// See docs/performance.md.

func residentKilobytes() -> String {
    let status = (try? String(contentsOfFile: "/proc/self/status", encoding: .utf8)) ?? ""
    return status.split(separator: "\n").first { $0.hasPrefix("VmRSS") }?.filter(\.isNumber) ?? "?"
}

/// Each advert is an iBeacon from a new resolvable address, so that each is decoded whole and costs two AES blocks.
func measureAdverts() {
    let frame = "02 01 06 1a ff 4c 00 02 15 5b 1e 7a 90 3c 42 4d 8f 9a 61 0e 2f 7c 55 d3 b4 00 07 01 02 c5"
    var packet = [UInt8](hex: "04 3e 2a 02 01 03 01 aa fb 0d 94 81 70 1e \(frame) b9") ?? []
    let uuid = UInt128(hex: "5b1e7a903c424d8f9a610e2f7c55d3b4") ?? 0
    let tags = (1...8).map { Identity.beacon(uuid: uuid, major: 7, minor: $0) } + [.phone(irk: 1), .phone(irk: 2)]
    var matches = 0
    let count = 10_000_000
    for round in 1...5 {
        let time = ContinuousClock().measure {
            packet.withUnsafeMutableBytes { bytes in
                for number in 0..<UInt32(count) {
                    bytes.storeBytes(of: number, toByteOffset: 7, as: UInt32.self)
                    bytes.storeBytes(of: UInt16(truncatingIfNeeded: number), toByteOffset: 41, as: UInt16.self)
                    Advert.forEach(inEvent: UnsafeRawBufferPointer(bytes)) { advert in
                        matches += tags.count { $0.matches(advert) }
                    }
                }
            }
        }
        let speed = Int(Double(count) / time.seconds)
        print(
            "adverts, round \(round): \(speed) a second, \(matches) matches so far, \(residentKilobytes()) kB resident")
    }
}

func measureRanging(_ path: String) throws {
    let lines = try String(contentsOfFile: path, encoding: .utf8).split(whereSeparator: \.isNewline).dropFirst()
    var (filters, history) = ([Substring: RangeFilter](), [Substring: [(time: Double, rssi: Double)]]())
    var errors: [String: [Double]] = [:]
    // The recordings' own fit of the signal at 1 m.
    let power = -57.4
    for fields in lines.map({ $0.split(separator: ",") }) {
        guard fields.count == 4, let time = Double(fields[0]), let truth = Double(fields[2]),
            let rssi = Double(fields[3])
        else {
            throw Failure("\(path) has a line that is not t_s,receiver,distance_m,rssi_dbm")
        }
        let (receiver, metres) = (fields[1], RangeFilter.metres(rssi: rssi, power: power))
        filters[receiver].take(metres: metres, at: .seconds(time))
        let recent = history[receiver, default: []].filter { $0.time > time - 3 } + [(time, rssi)]
        history[receiver] = recent
        let mean = RangeFilter.metres(rssi: recent.map(\.rssi).reduce(0, +) / Double(recent.count), power: power)
        errors["3 s mean", default: []].append(abs(mean - truth))
        errors["filter", default: []].append(abs((filters[receiver]?.metres ?? 0) - truth))
    }
    for (method, errors) in errors.mapValues({ $0.sorted() }).sorted(by: \.key) {
        let figures = [0.5, 0.9].map { (errors[Int(Double(errors.count) * $0)] * 100).rounded() / 100 }
        print(
            "\(URL(filePath: path).lastPathComponent), \(method): median \(figures[0]) m, 90th percentile \(figures[1]) m"
        )
    }
}

if CommandLine.arguments.count == 1 { measureAdverts() }
for path in CommandLine.arguments.dropFirst() { try measureRanging(path) }
