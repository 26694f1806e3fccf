// The files that lib/addon.js may load. A checkout lacks most of them, and native.d.ts has their type.
declare module '*.node';
declare module '@gpurs-node/*';
