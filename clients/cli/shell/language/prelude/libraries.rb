# The parts of Ruby's standard library that make row keys.

module Digest
  # @type is GLib's number for it.
  Algorithm = Struct.new(:type) do
    def hexdigest(bytes) = Shell.call('__digest', type, bytes)
    def digest(bytes) = [hexdigest(bytes)].pack('H*').b
  end
  MD5, SHA1, SHA256, SHA512 = Array.new(4) { |type| Algorithm.new(type) }
end

module Base64
  def self.encode64(bytes) = [bytes].pack('m')
  def self.strict_encode64(bytes) = [bytes].pack('m0')
  def self.decode64(text) = text.unpack('m')[0]
  def self.strict_decode64(text) = decode64(text)
end

module SecureRandom
  def self.random_bytes(count = 16) = File.open('/dev/urandom') { |file| file.sysread(count) }.b
  def self.hex(count = 16) = random_bytes(count).unpack('H*')[0]
  def self.uuid = hex.sub(/(.{8})(.{4}).(.{3}).(.{3})/) { "#{$1}-#{$2}-4#{$3}-#{'89ab'[rand(4)]}#{$4}-" }
end
