import Glibc
import HubCore
import Testing

@testable import EngineSoundPlugin

/// Makes up the sounds of a garage, differently for each seed.
private struct Synthesiser {
    var seed: UInt32

    mutating func quiet(_ seconds: Double) -> [Float] { tones([], for: seconds) }

    mutating func start(starter: Float = 2400, engine: Float = 300, running seconds: Double = 8) -> [Float] {
        tones([starter, starter * 1.5, engine], for: 0.8) + idle(engine: engine, for: seconds)
    }

    mutating func idle(engine: Float = 300, for seconds: Double) -> [Float] {
        tones([engine, engine * 2, engine * 3], for: seconds)
    }

    mutating func tones(_ pitches: [Float], for seconds: Double) -> [Float] {
        let (drift, hiss): (Float, Float) = (1 + 0.02 * random(), pitches.isEmpty ? 0.002 : 0.03)
        return (0..<Int(seconds * 16000)).map { index in
            pitches.reduce(hiss * random()) { $0 + 0.05 * sinf(2 * .pi * $1 * drift * Float(index) / 16000) }
        }
    }

    private mutating func random() -> Float {
        seed = seed &* 1_664_525 &+ 1_013_904_223
        return Float(seed >> 8) / Float(1 << 23) - 1
    }
}

@Suite struct HearingTests {
    private static let learnt: [Start] = (UInt32(1)...3).compactMap { seed in
        var (garage, finder) = (Synthesiser(seed: seed), StartFinder())
        return Spectrum().frames(adding: garage.quiet(1) + garage.start(running: 6)).compactMap { finder.take($0) }
            .first?.start
    }

    private var garage = Synthesiser(seed: 99)

    private func hear(_ sound: [Float], inBlocksOf length: Int = 2048) -> [Listener.News] {
        var listener = Listener(Self.learnt, leastScore: Likeness.usualLeastScore)
        return stride(from: 0, to: sound.count, by: length).flatMap {
            listener.hear(Array(sound[$0...].prefix(length)))
        }
    }

    private func matches(_ sound: [Float]) -> [Double] {
        hear(sound).compactMap { if case .start(_, let time, true) = $0 { time.rounded() } else { nil } }
    }

    @Test(arguments: [Float(0.1), 1, 3])
    mutating func theCarMatchesOnceAtAnyLoudness(gain: Float) {
        #expect(matches((garage.quiet(2) + garage.start()).map { $0 * gain }) == [2])
        #expect(Listener.secondsToJudge < 7)
    }

    @Test mutating func otherSoundsDoNotMatch() {
        #expect(matches(garage.quiet(2) + garage.start(starter: 700, engine: 1500)) == [])
        #expect(matches(garage.quiet(2) + garage.idle(for: 8)) == [])
        #expect(matches(garage.quiet(2) + garage.start(running: 3) + garage.quiet(4)) == [])
    }

    @Test mutating func howTheSoundIsCutUpChangesNothing() {
        let sound = garage.quiet(1) + garage.start(running: 6)
        #expect(hear(sound, inBlocksOf: 333) == hear(sound, inBlocksOf: sound.count))
    }

    @Test mutating func aCarThatDrivesInIsHeardRunningUntilItIsOff() {
        #expect(hear(garage.idle(for: 5) + garage.quiet(14)) == [.running(true), .running(false)])
    }
}

@Suite struct EngineSoundTests {
    private func house(_ more: String = "") throws -> House {
        let house = try House(edits: [
            "arrival:": """
            distance: {ceiling: {mqtt: {topic: echo, unit: m}, door: 30cm, car: 110cm, floor: 260cm}}
            engine_sound:
              engine: {microphone: default, sample: car.sample, door: main, car_inside: binary_sensor.ceiling_parked,
                someone_entered: binary_sensor.top, \(more)}
            arrival:
            """
        ])
        try house.pretend("binary_sensor.engine_running", "off")
        house.echoes("1.1", from: 1, to: 30)
        return house
    }

    private func lastReason(_ house: House) -> String { house.hub.events("engine").last?["reason"].string ?? "" }

    @Test func aStartOpensWhenAllSignsAgree() throws {
        let house = try house()
        house.at(40).send("top", "closed")
        try house.at(100).pretend("binary_sensor.engine_running", "on")
        #expect(house.pulses == [100])
        #expect(house.hub.events("door").last?["via"] == "engine_sound")
    }

    @Test(arguments: [
        "nobody has come into", "the car is not known", "nobody is known to be at home", "no sensor says",
    ])
    func oneMissingSignKeepsItShut(objection: String) throws {
        let house = try house()
        if objection.hasPrefix("the car") { house.echoes("2.6", from: 31, to: 60) }
        if objection.hasSuffix("home") { ["mira", "theo"].forEach(house.drivesOff) }
        if objection.hasPrefix("no sensor") { house.send("reed", "open") }
        house.at(70).send("top", "closed")
        try house.at(objection.hasSuffix("into") ? 400 : 100).pretend("binary_sensor.engine_running", "on")
        #expect(house.at(500).pulses == [])
        #expect(lastReason(house).contains(objection))
    }

    @Test func theDoorWaitsForTheEngineToStop() throws {
        let house = try house("opens: false")
        house.openAt100()
        try house.at(147).pretend("binary_sensor.engine_running", "on")
        try house.at(300).pretend("binary_sensor.engine_running", "unavailable")
        try house.at(400).pretend("binary_sensor.engine_running", "off")
        #expect(house.at(440).pulses == [100, 435])
    }

    @Test func aLostMicrophoneAloneDoesNotKeepTheDoorOpen() throws {
        let house = try house()
        try house.pretend("binary_sensor.engine_running", "unavailable")
        house.openAt100()
        #expect(house.at(151).pulses == [100, 150])
    }

    @Test(arguments: [
        ("microphone: default, sample: s, door: main", "a sound alone must not open it"),
        ("microphone: simulated, door: main, opens: false", "the microphone is simulated"),
    ])
    func anUnsafeConfigurationIsRefused(settings: String, fault: String) {
        #expect(House.faults(["arrival:": "engine_sound: {engine: {\(settings)}}\narrival:"]).contains(fault))
    }
}
