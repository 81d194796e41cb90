const SHARD_NAME = /^shard-\d{5}\.txt$/;

export function shardName(shard: number): string {
  return `shard-${String(shard).padStart(5, '0')}.txt`;
}

export function isShardName(name: string): boolean {
  return SHARD_NAME.test(name);
}
